package server

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"time"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/server/api"
)

// Handle adds a route for another protocol, behind the server's sign-in and its
// checks of host and origin. An error from h, which must not have begun its
// response, is sent as the server's own are.
func (s *Server) Handle(pattern string, h func(http.ResponseWriter, *http.Request, ferrule.Principal) error) {
	s.handle(pattern, s.signedIn(h))
}

// Agents describes the server's agents. The first is the default.
func (s *Server) Agents() []api.Agent {
	agents := make([]api.Agent, len(s.agents))
	for i, a := range s.agents {
		agents[i] = a.info
	}
	return agents
}

// Limits returns the limits in force.
func (s *Server) Limits() Limits { return s.limits }

// Load returns how many turns and actions an agent has in flight here, and how
// many it may have.
func (s *Server) Load(agent string) (running, limit int) {
	a, err := s.agent(agent)
	if err != nil {
		return 0, 0
	}
	s.slots.mu.Lock()
	defer s.slots.mu.Unlock()
	return s.slots.byAgent[a], a.turns
}

// ThreadID returns the ID of the session behind a name that a client chose. Two
// people who choose the same name get different sessions.
func ThreadID(p ferrule.Principal, agent, thread string) string {
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q", p.ID, agent, thread)))
}

// Chat is [Server.Send] for protocols whose clients name their own threads, show
// only text and cannot come back to a turn. A new thread gets a session, what
// needs approval is declined, and leaving the events early stops the turn.
//
// The events are those of [Run.Events], but each [ferrule.KindText] is part of
// one Markdown answer that includes the displays, and each of the agent's calls
// has a start, even one that did not run. Range over them once.
func (s *Server) Chat(ctx context.Context, p ferrule.Principal, agent, thread string, m api.Message) (iter.Seq2[ferrule.Event, error], error) {
	a, err := s.agent(agent)
	if err != nil {
		return nil, err
	}
	session := ThreadID(p, a.info.Name, thread)
	m.Unattended = true
	run, err := s.Send(ctx, p, session, m)
	if errors.Is(err, ferrule.ErrNotFound) {
		if _, err = s.newSession(ctx, p, a, session); err == nil || errors.Is(err, ferrule.ErrConflict) {
			run, err = s.Send(ctx, p, session, m)
		}
	}
	if err != nil {
		return nil, err
	}
	events, voice := run.Events(ctx), narrator{server: s, principal: p, session: session}
	return func(yield func(ferrule.Event, error) bool) {
		over, started := false, map[string]bool{}
		defer func() {
			if !over {
				ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
				defer cancel()
				_ = s.Stop(ctx, p, session) // nobody is left to tell
			}
		}()
		for e, err := range events {
			over = e.Kind == ferrule.KindDone
			if e.Call != nil && e.Parent == "" && !started[e.Call.ID] {
				started[e.Call.ID] = true
				if e.Kind == ferrule.KindToolEnd && !yield(ferrule.Event{Kind: ferrule.KindToolStart, Call: e.Call}, nil) {
					return
				}
			}
			text := voice.narrate(ctx, e)
			if e.Kind != ferrule.KindText && !yield(e, err) || text != "" && !yield(ferrule.Event{Kind: ferrule.KindText, Text: text}, nil) {
				return
			}
		}
	}, nil
}
