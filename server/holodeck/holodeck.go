// Package holodeck adds HoloDeck's REST chat routes to a server.
package holodeck

import (
	"cmp"
	"errors"
	"iter"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/oklog/ulid/v2"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/server"
	"github.com/ferrule/ferrule/server/api"
	"github.com/ferrule/ferrule/server/internal/wire"
)

type object = map[string]any

// Register adds the routes: /agent/NAME/chat with its /stream and /multipart
// forms, DELETE /sessions/ID and /health/agent.
func Register(s *server.Server) {
	a := adapter{s, time.Now()}
	for path, respond := range map[string]func(*turn, http.ResponseWriter){"/chat": (*turn).whole, "/chat/stream": (*turn).stream} {
		s.Handle("POST /agent/{agent}"+path, a.chat(parseJSON, respond))
		s.Handle("POST /agent/{agent}"+path+"/multipart", a.chat(parseForm, respond))
	}
	s.Handle("DELETE /sessions/{session}", a.delete)
	s.Handle("GET /health/agent", a.health)
}

type adapter struct {
	*server.Server
	started time.Time
}

// A turn is one message under way.
type turn struct {
	session, message string
	events           iter.Seq2[ferrule.Event, error]
}

func (a adapter) chat(parse parser, respond func(*turn, http.ResponseWriter)) func(http.ResponseWriter, *http.Request, ferrule.Principal) error {
	return func(w http.ResponseWriter, r *http.Request, p ferrule.Principal) error {
		if t, err := a.begin(w, r, p, parse); err != nil {
			a.refuse(w, r, a.Explain(err))
		} else {
			respond(t, w)
		}
		return nil
	}
}

func (a adapter) begin(w http.ResponseWriter, r *http.Request, p ferrule.Principal, parse parser) (*turn, error) {
	limit := a.Limits().MessageBytes
	body, err := wire.ReadBody(w, r, limit+wire.UploadBytes)
	if err != nil {
		return nil, err
	}
	in, err := parse(r.Header.Get("Content-Type"), body)
	if err != nil {
		return nil, err
	}
	m, err := wire.Message(r.Context(), in.message, in.files, limit)
	if err != nil {
		return nil, err
	}
	t := &turn{session: cmp.Or(in.session, ulid.Make().String()), message: ulid.Make().String()}
	t.events, err = a.Chat(r.Context(), p, r.PathValue("agent"), t.session, m)
	return t, err
}

func (a adapter) refuse(w http.ResponseWriter, r *http.Request, e *api.Error) {
	switch e.Code {
	case api.BadRequest:
		wire.WriteJSON(w, http.StatusUnprocessableEntity, object{"detail": []object{{"type": "value_error", "loc": []string{"body"}, "msg": e.Message}}})
	case api.TooManyTurns:
		running, limit := a.Load(r.PathValue("agent"))
		w.Header().Set("Retry-After", "5")
		wire.WriteJSON(w, e.Status, object{"error": "capacity_exceeded", "message": e.Message, "active_sessions": running, "max_sessions": limit})
	default:
		body := problem(e.Status, e.Message)
		body["instance"] = r.URL.Path
		wire.WriteJSON(w, e.Status, body)
	}
}

func problem(status int, detail string) object {
	return object{"type": "about:blank", "title": http.StatusText(status), "status": status, "detail": detail}
}

func (t *turn) whole(w http.ResponseWriter) {
	var text strings.Builder
	calls := []object{}
	for e := range t.events {
		switch r := e.Result; {
		case e.Parent != "":
		case e.Kind == ferrule.KindText:
			text.WriteString(e.Text)
		case e.Kind == ferrule.KindToolEnd:
			calls = append(calls, object{"name": e.Call.Name, "arguments": e.Call.Input, "status": statusOf(e.Call)})
		case r != nil && r.Failure != "":
			passing := []ferrule.Failure{ferrule.ErrProvider, ferrule.ErrSession, ferrule.ErrTimeout, ferrule.ErrInterrupted}
			wire.WriteJSON(w, http.StatusBadGateway, object{"error": "backend_error", "message": r.Error, "retriable": slices.Contains(passing, r.Failure)})
		case r != nil:
			body := t.summary(r)
			body["content"], body["session_id"], body["tool_calls"] = cmp.Or(string(r.Output), text.String()), t.session, calls
			wire.WriteJSON(w, http.StatusOK, body)
		}
	}
}

func (t *turn) stream(w http.ResponseWriter) {
	wire.Stream(w, func(send func(string, any)) {
		send("stream_start", object{"session_id": t.session, "message_id": t.message})
		for e := range t.events {
			switch r := e.Result; {
			case e.Parent != "":
			case e.Kind == ferrule.KindText:
				send("message_delta", object{"delta": e.Text, "message_id": t.message})
			case e.Kind == ferrule.KindToolStart:
				send("tool_call_start", object{"tool_call_id": e.Call.ID, "name": e.Call.Name, "message_id": t.message})
				send("tool_call_args", object{"tool_call_id": e.Call.ID, "args_delta": string(e.Call.Input)})
			case e.Kind == ferrule.KindToolEnd:
				send("tool_call_end", object{"tool_call_id": e.Call.ID, "status": statusOf(e.Call)})
			case r != nil && r.Failure != "":
				send("error", problem(http.StatusBadGateway, r.Error))
			case r != nil:
				send("stream_end", t.summary(r))
			}
		}
	})
}

func (t *turn) summary(r *ferrule.Result) object {
	in, out := r.Usage.Prompt(), r.Usage.Output
	return object{
		"message_id": t.message, "execution_time_ms": r.Duration.Milliseconds(),
		"tokens_used": object{"prompt_tokens": in, "completion_tokens": out, "total_tokens": in + out},
	}
}

func statusOf(call *ferrule.ToolCall) string {
	if call.Failed {
		return "error"
	}
	return "success"
}

func (a adapter) delete(w http.ResponseWriter, r *http.Request, p ferrule.Principal) error {
	for _, agent := range a.Agents() {
		err := a.Delete(r.Context(), p, server.ThreadID(p, agent.Name, r.PathValue("session")))
		if err != nil && !errors.Is(err, ferrule.ErrNotFound) {
			a.refuse(w, r, a.Explain(err))
			return nil
		}
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}

func (a adapter) health(w http.ResponseWriter, _ *http.Request, _ ferrule.Principal) error {
	agent := a.Agents()[0]
	running, _ := a.Load(agent.Name)
	status, diagnostics := "healthy", []string{}
	if agent.Setup != "" {
		status, diagnostics = "unhealthy", []string{agent.Setup}
	}
	wire.WriteJSON(w, http.StatusOK, object{
		"status": status, "agent_name": agent.Name, "agent_ready": agent.Setup == "", "backend_ready": agent.Setup == "",
		"backend_diagnostics": diagnostics, "active_sessions": running, "uptime_seconds": time.Since(a.started).Seconds(),
	})
	return nil
}
