package server

import (
	"bytes"
	"cmp"
	"context"
	_ "embed" // for the API's description
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/server/api"
	"github.com/ferrule/ferrule/server/internal/wire"
	"github.com/ferrule/ferrule/web"
)

//go:embed openapi.yaml
var openAPI []byte

// A handler writes a response, or returns an error before it has begun to.
type handler func(http.ResponseWriter, *http.Request) error

// routes are those that openapi.yaml describes.
func (s *Server) routes() map[string]handler {
	return map[string]handler{
		"GET /health":         s.health,
		"GET /ready":          s.ready,
		"GET /models":         s.listModels,
		"GET /api/info":       s.info,
		"POST /api/sign-in":   s.signIn,
		"DELETE /api/sign-in": s.signOut,

		"POST /api/agents/{agent}/actions/{action}": s.signedIn(s.postAction),

		"GET /api/sessions":                                 s.signedIn(s.listSessions),
		"POST /api/sessions":                                s.signedIn(s.postSession),
		"GET /api/sessions/{session}":                       s.signedIn(s.getSession),
		"PATCH /api/sessions/{session}":                     s.signedIn(s.renameSession),
		"DELETE /api/sessions/{session}":                    s.onSession(s.Delete),
		"POST /api/sessions/{session}/stop":                 s.onSession(s.Stop),
		"POST /api/sessions/{session}/reset":                s.onSession(s.Reset),
		"POST /api/sessions/{session}/messages":             s.signedIn(s.postMessage),
		"GET /api/sessions/{session}/events":                s.signedIn(s.getEvents),
		"POST /api/sessions/{session}/approvals/{approval}": s.signedIn(s.postDecision),
		"GET /api/sessions/{session}/displays/{display}":    s.signedIn(s.getDisplay),
		"GET /api/sessions/{session}/markdown":              s.signedIn(s.getMarkdown),
		"GET /api/sessions/{session}/test-case":             s.signedIn(s.getTestCase),
	}
}

func (s *Server) route() {
	for pattern, h := range s.routes() {
		s.handle(pattern, h)
	}
	s.handle("GET /ws/chat", s.signedIn(s.serveSocket))
	s.mux.HandleFunc("GET /api/openapi.yaml", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/yaml")
		_, _ = w.Write(openAPI)
	})
	page := web.Handler()
	s.mux.Handle("GET /{$}", page)
	s.mux.Handle("GET /assets/", page)
}

func (s *Server) handle(pattern string, h handler) {
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		if err := h(w, r); err != nil {
			s.writeError(w, r, err)
		}
	})
}

func (s *Server) signedIn(h func(http.ResponseWriter, *http.Request, ferrule.Principal) error) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		p, err := s.Principal(r)
		if err != nil {
			return err
		}
		return h(w, r, p)
	}
}

// onSession serves a command that has no body and no result.
func (s *Server) onSession(command func(context.Context, ferrule.Principal, string) error) handler {
	return s.signedIn(func(w http.ResponseWriter, r *http.Request, p ferrule.Principal) error {
		return noContent(w, command(r.Context(), p, r.PathValue("session")))
	})
}

func (s *Server) health(w http.ResponseWriter, _ *http.Request) error {
	return ok(w, map[string]string{"status": "healthy", "service": "ferrule", "version": s.version}, nil)
}

// ready tells a load balancer whether to send work here.
func (s *Server) ready(w http.ResponseWriter, r *http.Request) error {
	if err := s.slots.unlessDraining(func() {}); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
	defer cancel()
	if _, err := s.store.SignIn(ctx, ""); !errors.Is(err, ferrule.ErrNotFound) { // any read would do
		return errNoStore
	}
	return ok(w, map[string]bool{"ready": true}, nil)
}

func (s *Server) listModels(w http.ResponseWriter, r *http.Request) error {
	if _, err := s.Principal(r); err != nil {
		return err
	}
	a, err := s.agent(r.URL.Query().Get("agent"))
	if err != nil {
		return err
	}
	return ok(w, a.info.Models, nil)
}

func (s *Server) info(w http.ResponseWriter, r *http.Request) error {
	info := api.Info{Version: s.version}
	if s.auth != nil {
		info.SignIn = s.auth.Label
	}
	p, err := s.Principal(r)
	if refusal, _ := errors.AsType[*api.Error](err); refusal != nil && refusal.Code == api.Unauthorized {
		return ok(w, info, nil)
	}
	info.User, info.MessageBytes = p.ID, s.limits.MessageBytes
	for _, a := range s.agents {
		info.Agents = append(info.Agents, a.info)
	}
	return ok(w, info, err)
}

func (s *Server) postAction(w http.ResponseWriter, r *http.Request, p ferrule.Principal) error {
	in, err := readJSON[api.ActionInput](w, r, s.limits.MessageBytes)
	if err != nil {
		return err
	}
	a, err := s.agent(r.PathValue("agent"))
	if err != nil {
		return err
	}
	result, err := s.runAction(r.Context(), p, a, r.PathValue("action"), in.Text)
	return ok(w, result, err)
}

func (s *Server) listSessions(w http.ResponseWriter, r *http.Request, p ferrule.Principal) error {
	offset, limit, err := window(r)
	if err != nil {
		return err
	}
	q := r.URL.Query()
	a, err := s.agent(q.Get("agent"))
	if err != nil {
		return err
	}
	sessions, err := s.store.List(r.Context(), ferrule.Query{
		Owner: p.ID, Agent: a.info.Name, Search: strings.TrimSpace(q.Get("search")), Offset: offset, Limit: limit,
	})
	return ok(w, append([]ferrule.SessionInfo{}, sessions...), err)
}

func (s *Server) postSession(w http.ResponseWriter, r *http.Request, p ferrule.Principal) error {
	in, err := readJSON[api.NewSession](w, r, s.limits.MessageBytes)
	if err != nil {
		return err
	}
	session, err := s.NewSession(r.Context(), p, in.Agent)
	if err == nil {
		wire.WriteJSON(w, http.StatusCreated, session)
	}
	return err
}

func (s *Server) getSession(w http.ResponseWriter, r *http.Request, p ferrule.Principal) error {
	c, err := s.conversation(r.Context(), p, r.PathValue("session"))
	if err != nil {
		return err
	}
	defer s.conversations.release(c)
	return ok(w, api.Session{ID: c.id, Agent: c.agent.info.Name}, nil)
}

func (s *Server) renameSession(w http.ResponseWriter, r *http.Request, p ferrule.Principal) error {
	const maxTitle = 200
	in, err := readJSON[api.Rename](w, r, s.limits.MessageBytes)
	if err != nil {
		return err
	}
	title := strings.Join(strings.Fields(in.Title), " ")
	if title == "" || utf8.RuneCountInString(title) > maxTitle {
		return refuse(api.BadRequest, "a title has 1 to %d characters", maxTitle)
	}
	// Only a conversation may have a title: a journal with one would be listed, and pruned.
	c, err := s.conversation(r.Context(), p, r.PathValue("session"))
	if err != nil {
		return err
	}
	defer s.conversations.release(c)
	return noContent(w, s.store.Rename(r.Context(), p.ID, c.id, title))
}

func (s *Server) postMessage(w http.ResponseWriter, r *http.Request, p ferrule.Principal) error {
	m, err := readJSON[api.Message](w, r, s.limits.MessageBytes)
	if err != nil {
		return err
	}
	run, err := s.Send(r.Context(), p, r.PathValue("session"), m)
	switch {
	case err != nil:
	case strings.Contains(r.Header.Get("Accept"), eventStream):
		w.Header().Set(api.AfterHeader, strconv.FormatInt(run.After, 10))
		s.writeEvents(w, r, run.stream(r.Context()))
	default:
		wire.WriteJSON(w, http.StatusAccepted, api.Accepted{After: run.After})
	}
	return err
}

func (s *Server) getEvents(w http.ResponseWriter, r *http.Request, p ferrule.Principal) error {
	after, err := number("after", cmp.Or(r.Header.Get("Last-Event-ID"), r.URL.Query().Get("after")))
	if err != nil {
		return err
	}
	c, err := s.conversation(r.Context(), p, r.PathValue("session"))
	if err != nil {
		return err
	}
	defer s.conversations.release(c)
	ctx, cancel := until(r.Context(), s.open)
	defer cancel()
	s.writeEvents(w, r, s.follow(ctx, c, int64(after)))
	return nil
}

func (s *Server) postDecision(w http.ResponseWriter, r *http.Request, p ferrule.Principal) error {
	d, err := readJSON[ferrule.Decision](w, r, s.limits.MessageBytes)
	if err != nil {
		return err
	}
	return noContent(w, s.Decide(r.Context(), p, r.PathValue("session"), r.PathValue("approval"), d))
}

func (s *Server) getDisplay(w http.ResponseWriter, r *http.Request, p ferrule.Principal) error {
	offset, limit, err := window(r)
	if err != nil {
		return err
	}
	d, err := ferrule.ReadDisplay(r.Context(), s.store, p, r.PathValue("session"), r.PathValue("display"), offset, limit)
	return ok(w, d, err)
}

func window(r *http.Request) (offset, limit int, err error) {
	q := r.URL.Query()
	if offset, err = number("offset", q.Get("offset")); err == nil {
		limit, err = number("limit", q.Get("limit"))
	}
	return offset, limit, err
}

func number(name, text string) (int, error) {
	n, err := strconv.Atoi(cmp.Or(text, "0"))
	if err != nil || n < 0 {
		return 0, refuse(api.BadRequest, "%s is %q: use a whole number from 0 up", name, text)
	}
	return n, nil
}

// readJSON reads a request's body. No body is the zero value.
func readJSON[T any](w http.ResponseWriter, r *http.Request, limit int) (in T, err error) {
	body, err := wire.ReadBody(w, r, limit)
	if err != nil {
		return in, err
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err = decoder.Decode(&in); err == nil && decoder.More() {
		err = errors.New("there is more after its end")
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return in, refuse(api.BadRequest, "the request is not the JSON expected: %v", err)
	}
	return in, nil
}

func ok(w http.ResponseWriter, body any, err error) error {
	if err != nil {
		return err
	}
	// A tool's table can hold what JSON cannot, so find out before the status is sent.
	data, err := json.Marshal(body)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(append(data, '\n'))
	return nil
}

func noContent(w http.ResponseWriter, err error) error {
	if err == nil {
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}
