// Package agui adds the AG-UI protocol to a server, for front ends such as CopilotKit.
package agui

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"strings"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/server"
	"github.com/ferrule/ferrule/server/internal/wire"
)

// Register adds POST /awp. The query parameter agent chooses another agent than the first.
func Register(s *server.Server) {
	s.Handle("POST /awp", func(w http.ResponseWriter, r *http.Request, p ferrule.Principal) error {
		limit := s.Limits().MessageBytes
		body, err := wire.ReadBody(w, r, limit+wire.UploadBytes)
		if err != nil {
			return err
		}
		in, err := parse(body)
		if err != nil {
			return err
		}
		m, err := in.message(r.Context(), limit)
		if err != nil {
			return err
		}
		events, err := s.Chat(r.Context(), p, r.URL.Query().Get("agent"), in.ThreadID, m)
		if err != nil {
			return err
		}
		wire.Stream(w, func(send func(string, any)) {
			t := translator{thread: in.ThreadID, run: cmp.Or(in.RunID, rand.Text()), send: func(kind string, event object) {
				event["type"] = kind
				send("", event)
			}}
			t.send("RUN_STARTED", object{"threadId": t.thread, "runId": t.run})
			if ignored := in.ignored(); len(ignored) > 0 {
				t.send("CUSTOM", object{"name": "ferrule.ignored", "value": ignored})
			}
			for e := range events {
				t.relay(e)
			}
		})
		return nil
	})
}

type object = map[string]any

// A translator turns a turn's events into AG-UI's.
type translator struct {
	thread, run string
	send        func(kind string, event object)

	open    ferrule.Kind // of the message that is streaming, if one is
	message string
}

func (t *translator) relay(e ferrule.Event) {
	switch r := e.Result; {
	case e.Parent != "":
	case e.Kind == ferrule.KindText, e.Kind == ferrule.KindThinking:
		t.say(e.Kind, e.Text)
	case e.Kind == ferrule.KindToolStart:
		t.endMessage()
		t.send("TOOL_CALL_START", object{"toolCallId": e.Call.ID, "toolCallName": e.Call.Name})
		t.send("TOOL_CALL_ARGS", object{"toolCallId": e.Call.ID, "delta": string(e.Call.Input)})
		t.send("TOOL_CALL_END", object{"toolCallId": e.Call.ID})
	case e.Kind == ferrule.KindToolEnd:
		t.endMessage()
		t.send("TOOL_CALL_RESULT", object{"toolCallId": e.Call.ID, "messageId": rand.Text(), "role": "tool", "content": e.Call.Text()})
	case r != nil && r.Failure != "":
		t.endMessage()
		t.send("RUN_ERROR", object{"message": r.Error, "code": string(r.Failure)})
	case r != nil:
		t.endMessage()
		end := object{"threadId": t.thread, "runId": t.run}
		if r.Output != nil {
			end["result"] = r.Output
		}
		t.send("RUN_FINISHED", end)
	}
}

func (t *translator) say(kind ferrule.Kind, text string) {
	if t.open != kind {
		text = strings.TrimLeft(text, "\n")
	}
	if text == "" {
		return
	}
	family, role := "TEXT_MESSAGE", "assistant"
	if kind == ferrule.KindThinking {
		family, role = "REASONING_MESSAGE", "reasoning"
	}
	if t.open != kind {
		t.endMessage()
		if t.open, t.message = kind, rand.Text(); kind == ferrule.KindThinking {
			t.send("REASONING_START", object{"messageId": t.message})
		}
		t.send(family+"_START", object{"messageId": t.message, "role": role})
	}
	t.send(family+"_CONTENT", object{"messageId": t.message, "delta": text})
}

func (t *translator) endMessage() {
	switch t.open {
	case ferrule.KindText:
		t.send("TEXT_MESSAGE_END", object{"messageId": t.message})
	case ferrule.KindThinking:
		t.send("REASONING_MESSAGE_END", object{"messageId": t.message})
		t.send("REASONING_END", object{"messageId": t.message})
	default:
	}
	t.open = ""
}
