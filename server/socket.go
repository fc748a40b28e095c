package server

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/server/api"
	"github.com/ferrule/ferrule/server/internal/wire"
)

// A command is a message from a chat client.
type command struct {
	Type    string `json:"type"`
	Message string `json:"message"`
	Model   string `json:"model"`

	ID       string           `json:"id"` // of an approval
	Decision ferrule.Decision `json:"decision"`
}

// A socket is one client of the chat protocol.
type socket struct {
	server    *Server
	conn      *websocket.Conn
	request   *http.Request
	principal ferrule.Principal
	agent     *served

	displays, approvals bool // what the client can show
	resumed             bool

	session   string // empty until the first message
	model     string
	following sync.WaitGroup
	followed  atomic.Bool
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request, p ferrule.Principal) error {
	q := r.URL.Query()
	features := strings.Split(q.Get("features"), ",")
	k := &socket{
		server: s, request: r, principal: p, session: q.Get("session"), resumed: q.Get("session") != "",
		displays: slices.Contains(features, "displays"), approvals: slices.Contains(features, "approvals"),
	}
	after, err := number("after", q.Get("after"))
	if err != nil {
		return err
	}
	var resumed *conversation
	if !k.resumed {
		k.agent, err = s.agent(q.Get("agent"))
	} else if resumed, err = s.conversation(r.Context(), p, k.session); err == nil {
		defer s.conversations.release(resumed)
		k.agent = resumed.agent
	}
	if err != nil {
		return err
	}
	k.model = k.agent.info.Model

	if err := s.slots.unlessDraining(func() { s.sockets.Add(1) }); err != nil {
		return err
	}
	defer s.sockets.Done()
	if k.conn, err = websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true}); err != nil { // checkOrigin has run
		return nil //nolint:nilerr // Accept has answered
	}
	k.serve(resumed, int64(after))
	return nil
}

func (k *socket) serve(resumed *conversation, after int64) {
	ctx, cancel := until(k.request.Context(), k.server.open)
	defer k.following.Wait()
	defer cancel()
	defer k.conn.CloseNow() //nolint:errcheck // it may be closed already
	k.conn.SetReadLimit(-1) // read has its own, which keeps the socket open

	k.send(frame{Type: "connected", Content: "Connected to " + k.agent.info.Name, Metadata: fields{"model": k.model, "session_id": k.session}})
	if resumed != nil {
		k.follow(ctx, resumed, after)
	} else {
		// Closing goes through follow once there is a session, so that its last events get out.
		defer context.AfterFunc(k.server.open, k.closeIfUnused)()
	}
	for {
		data, err := k.read()
		if _, refused := errors.AsType[*api.Error](err); err != nil && !refused {
			return
		}
		if err == nil {
			err = k.obey(ctx, data)
		}
		if err != nil {
			e := k.server.Explain(err)
			// A refusal ends the turn that it refuses, but not one that is running.
			k.send(frame{Type: "error", Content: e.Message, Completed: e.Code != api.Busy, Metadata: fields{"code": e.Code}})
		}
	}
}

func (k *socket) read() ([]byte, error) {
	_, message, err := k.conn.Reader(context.Background())
	if err != nil {
		return nil, err
	}
	limit := k.server.limits.MessageBytes
	data, err := io.ReadAll(io.LimitReader(message, int64(limit)+1))
	if err != nil || len(data) <= limit {
		return data, err
	}
	_, err = io.Copy(io.Discard, message)
	return nil, cmp.Or(err, wire.TooLarge("the message", limit))
}

func (k *socket) obey(ctx context.Context, data []byte) error {
	var c command
	if err := json.Unmarshal(data, &c); err != nil {
		return refuse(api.BadRequest, `that is not the JSON expected: send {"message": "…"}`)
	}
	s := k.server
	p, err := s.Principal(k.request) // a socket must not outlive its sign-in
	if err != nil {
		return err
	}
	switch c.Type {
	case "", "message", "retry":
		m := api.Message{Text: c.Message, Model: k.model, Retry: c.Type == "retry", Unattended: !k.approvals}
		if _, err := inputOf(m); err != nil {
			return err
		}
		if err := k.needSession(ctx, p); err != nil {
			return err
		}
		_, err = s.Send(ctx, p, k.session, m)
	case "reset":
		if k.session != "" {
			// The follower reports it, after the end of a turn that this stops.
			return cmp.Or(s.Stop(ctx, p, k.session), s.Reset(ctx, p, k.session))
		}
		k.send(resetComplete())
	case "model_change":
		if _, err = k.agent.model(c.Model); err == nil {
			previous := k.model
			k.model = cmp.Or(c.Model, k.agent.info.Model)
			k.send(frame{Type: "model_changed", Content: "Switched to " + k.model, Completed: true, Metadata: fields{"model": k.model, "previous": previous}})
		}
	case "stop":
		if k.session != "" {
			err = s.Stop(ctx, p, k.session)
		}
	case "approval":
		err = s.Decide(ctx, p, k.session, c.ID, c.Decision)
	default:
		err = refuse(api.BadRequest, "there is no message of type %q", c.Type)
	}
	return err
}

// needSession starts the session with the first message, so that a client that
// only connects stores nothing.
func (k *socket) needSession(ctx context.Context, p ferrule.Principal) error {
	if k.session != "" {
		return nil
	}
	session, err := k.server.NewSession(ctx, p, k.agent.info.Name)
	if err != nil {
		return err
	}
	c, err := k.server.conversation(ctx, p, session.ID)
	if err != nil {
		return err
	}
	k.session = session.ID
	defer k.server.conversations.release(c)
	k.follow(ctx, c, 0)
	return nil
}

// follow relays a conversation until ctx ends, and then closes the socket.
func (k *socket) follow(ctx context.Context, c *conversation, after int64) {
	k.server.conversations.hold(c)
	k.followed.Store(true)
	voice := narrator{server: k.server, principal: k.principal, session: c.id, displays: k.displays}
	events, t := k.server.follow(ctx, c, after), translator{socket: k, session: c.id, voice: voice}
	k.following.Go(func() {
		defer k.server.conversations.release(c)
		defer k.goAway()
		for e, err := range events {
			if err != nil {
				return
			}
			if e.Kind == kindQuiet || e.Kind == ferrule.KindPrompt {
				if _, err := k.server.Principal(k.request); err != nil {
					return
				}
			}
			t.relay(ctx, e)
		}
	})
}

func (k *socket) closeIfUnused() {
	if !k.followed.Load() {
		k.goAway()
	}
}

func (k *socket) goAway() { _ = k.conn.Close(websocket.StatusGoingAway, "") }

// send writes a frame. A failure closes the socket, which its reader notices.
func (k *socket) send(f frame) {
	ctx, cancel := context.WithTimeout(context.Background(), wire.WriteTimeout)
	defer cancel()
	if wsjson.Write(ctx, k.conn, f) != nil {
		_ = k.conn.CloseNow()
	}
}
