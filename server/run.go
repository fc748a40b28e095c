package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"slices"
	"strings"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/server/api"
)

// Every protocol is an adapter over the exported methods in this file and in
// adapter.go, and [Server.Decide].

// NewSession starts a conversation between p and an agent. No name means the first.
func (s *Server) NewSession(ctx context.Context, p ferrule.Principal, agent string) (api.Session, error) {
	a, err := s.agent(agent)
	if err != nil {
		return api.Session{}, err
	}
	return s.newSession(ctx, p, a, "")
}

func (s *Server) newSession(ctx context.Context, p ferrule.Principal, a *served, id string) (api.Session, error) {
	// The approver needs the conversation, and that needs the session's ID.
	var c *conversation
	session, err := a.agent.Open(ctx, &ferrule.SessionOptions{
		ID: id, Principal: p,
		Approve: func(ctx context.Context, a *ferrule.Approval) (ferrule.Decision, error) { return c.approve(ctx, a) },
	})
	if err != nil {
		return api.Session{}, err
	}
	if c, err = s.conversation(ctx, p, session.ID()); err != nil {
		return api.Session{}, errors.Join(err, session.Close())
	}
	defer s.conversations.release(c)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.claim == nil && c.session == nil { // whoever chose the ID may have used it already
		c.session, c.credentials = session, p.Credentials
	}
	return api.Session{ID: c.id, Agent: a.info.Name}, nil
}

// A Run is a turn that the server is running, or has run.
type Run struct {
	After int64 // its entries follow this Seq
	first *link
}

// Events yields the turn's events from its start, ending with the
// [ferrule.KindDone]. Leaving early does not stop the turn. The error is only
// ever the end of ctx: a failed turn says so in its result. Displays come
// without their content, which [ferrule.ReadDisplay] reads. Range over it once.
func (r *Run) Events(ctx context.Context) iter.Seq2[ferrule.Event, error] {
	events := r.stream(ctx)
	return func(yield func(ferrule.Event, error) bool) {
		for e, err := range events {
			if e.Kind != kindPause && e.Kind != kindQuiet && !yield(e, err) {
				return
			}
		}
	}
}

func (r *Run) stream(ctx context.Context) iter.Seq2[ferrule.Event, error] {
	events := live(ctx, r.first, r.After) // holding r would keep every event alive
	return func(yield func(ferrule.Event, error) bool) {
		for e, err := range events {
			if !yield(e, err) || e.Kind == ferrule.KindDone {
				return
			}
		}
	}
}

// Send starts a turn in one of p's sessions, and returns once the prompt is
// stored. The turn does not end with ctx.
func (s *Server) Send(ctx context.Context, p ferrule.Principal, session string, m api.Message) (*Run, error) {
	input, err := inputOf(m)
	if err != nil {
		return nil, err
	}
	type start struct {
		run *Run
		err error
	}
	started := make(chan start, 1)
	go func() {
		acknowledged := false
		err := s.change(ctx, p, session, m.Unattended, func(ctx context.Context, c *conversation) ([]ferrule.Event, error) {
			run, err := s.begin(ctx, p, c, m)
			if err != nil {
				return nil, err
			}
			return s.runTurn(ctx, c, input, func() {
				acknowledged = true
				started <- start{run: run}
				run = nil // or the turn would keep every one of its events alive
			})
		})
		if !acknowledged {
			started <- start{err: err}
		}
	}()
	result := <-started
	return result.run, result.err
}

func inputOf(m api.Message) ([]llm.Block, error) {
	var input []llm.Block
	if m.Text != "" {
		input = append(input, llm.Text(m.Text))
	}
	for _, b := range m.Blocks {
		switch b.Kind {
		case llm.BlockText:
			input = append(input, llm.Text(b.Text))
		case llm.BlockImage, llm.BlockDocument:
			input = append(input, llm.Block{Kind: b.Kind, MediaType: b.MediaType, Data: b.Data})
		default:
			return nil, refuse(api.BadRequest, "a message holds text, images and documents, not %q", b.Kind)
		}
	}
	hasFile := slices.ContainsFunc(input, func(b llm.Block) bool { return len(b.Data) > 0 })
	switch {
	case m.Retry && (len(input) > 0 || m.Replace != 0):
		return nil, refuse(api.BadRequest, "a retry takes no message")
	case !m.Retry && !hasFile && strings.TrimSpace(llm.TextOf(input)) == "":
		return nil, refuse(api.BadRequest, "the message is empty")
	}
	return input, nil
}

// change does work on one of p's conversations, with a slot, the lock, the claim
// and an open session. The events that it returns are published as the claim ends.
func (s *Server) change(ctx context.Context, p ferrule.Principal, session string, unattended bool, work func(context.Context, *conversation) ([]ferrule.Event, error)) error {
	c, err := s.conversation(ctx, p, session)
	if err != nil {
		return err
	}
	defer s.conversations.release(c)
	slot, err := s.slots.take(p.ID, c.agent, s.limits)
	if err != nil {
		return err
	}
	defer slot.done()
	ctx, cancel := until(context.WithoutCancel(ctx), s.work)
	defer cancel()
	unlock, err := s.store.Lock(ctx, c.id)
	if errors.Is(err, ferrule.ErrBusy) {
		return errBusy
	} else if err != nil {
		return err
	}
	if ctx, err = c.take(ctx, unattended); err != nil {
		unlock()
		return err
	}
	var last []ferrule.Event
	if err = s.takeOver(ctx, p, c); err == nil {
		last, err = work(ctx, c)
	}
	// These come before anyone hears of the end, and asks for another turn.
	slot.vacate()
	unlock()
	c.free(last)
	return err
}

// takeOver readies a conversation that another process may have used last.
func (s *Server) takeOver(ctx context.Context, p ferrule.Principal, c *conversation) error {
	if err := c.publishStored(ctx, s.store); err != nil {
		return err
	}
	if c.feed.place().running {
		c.feed.publish(status(false))
	}
	if s.replicas != nil {
		c.feed.setEcho(func(n note) {
			n.Kind, n.Key = noteFeed, c.key
			s.replicas.tell(n)
		})
	}
	return c.open(ctx, p)
}

// begin does all that comes before a turn, the refusals first.
func (s *Server) begin(ctx context.Context, p ferrule.Principal, c *conversation, m api.Message) (*Run, error) {
	model, err := c.agent.model(m.Model)
	if err != nil {
		return nil, err
	}
	if err := s.charge(ctx, p.ID, 0); err != nil {
		return nil, err
	}
	c.session.SetModel(model)
	if m.Replace != 0 {
		// An outage must not withdraw the old prompt and then refuse the new one.
		for _, set := range c.agent.agent.Toolsets {
			if _, err := set.Tools(ctx, p); err != nil {
				return nil, fmt.Errorf("%w: %w", ferrule.ErrStartup, err)
			}
		}
		if err := cmp.Or(c.session.Rewind(ctx, m.Replace), c.publishStored(ctx, s.store)); err != nil {
			return nil, err
		}
	}
	c.feed.publish(status(true))
	at := c.feed.place()
	return &Run{After: at.seq, first: at.next}, nil
}

// runTurn publishes a turn's events, and returns the last ones. It calls
// acknowledge once the turn is under way, and fails only before that.
func (s *Server) runTurn(ctx context.Context, c *conversation, input []llm.Block, acknowledge func()) (last []ferrule.Event, failure error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	underWay := len(input) == 0 // a retry has no prompt to wait for
	if underWay {
		acknowledge()
	}
	for e, err := range c.session.Send(ctx, input...) {
		switch e.Kind {
		case ferrule.KindDone:
			s.logTurn(ctx, c, e.Result)
			if !underWay {
				return []ferrule.Event{status(false)}, err
			}
			last = []ferrule.Event{e, status(false)}
			continue
		case ferrule.KindAsk, ferrule.KindAnswer:
			c.expect(e.Approval)
		default:
		}
		c.feed.publish(e)
		if !underWay && e.Kind == ferrule.KindPrompt {
			underWay = true
			acknowledge()
		}
		if e.Spend != nil {
			// An answer that is already paid for is worth keeping.
			answered := e.Parent == "" && e.Reply != nil && e.Reply.Stop == llm.StopEnd
			if err := s.charge(ctx, c.owner, e.Spend.Cost); err != nil && !answered {
				cancel(fmt.Errorf("%w: %s", ferrule.ErrBudget, s.Explain(err).Message))
			}
		}
	}
	return last, nil
}

func (s *Server) logTurn(ctx context.Context, c *conversation, r *ferrule.Result) {
	level, attrs := slog.LevelInfo, []any{
		"user", c.owner, "agent", c.agent.info.Name, "session", c.id,
		"model", r.Model, "calls", len(r.Calls), "cost", r.Cost, "duration", r.Duration,
	}
	if r.Failure != "" {
		attrs = append(attrs, "error", r.Error)
		if r.Failure != ferrule.ErrInterrupted {
			level = slog.LevelWarn
		}
	}
	s.log.Log(ctx, level, "turn ended", attrs...)
}

// Stop interrupts the turn of one of p's sessions, if it has one, and waits for its end.
func (s *Server) Stop(ctx context.Context, p ferrule.Principal, session string) error {
	c, err := s.conversation(ctx, p, session)
	if err != nil {
		return err
	}
	defer s.conversations.release(c)
	if s.replicas != nil && c.holder() == nil {
		return s.replicas.ask(ctx, c, note{Kind: noteStop}, nil)
	}
	return c.stop(ctx)
}

// Reset makes the model forget one of p's sessions. The transcript keeps it.
func (s *Server) Reset(ctx context.Context, p ferrule.Principal, session string) error {
	return s.change(ctx, p, session, true, func(ctx context.Context, c *conversation) ([]ferrule.Event, error) {
		return nil, cmp.Or(c.session.Reset(ctx), c.publishStored(ctx, s.store))
	})
}

// Delete stops and removes one of p's sessions.
func (s *Server) Delete(ctx context.Context, p ferrule.Principal, session string) error {
	if err := s.Stop(ctx, p, session); err != nil {
		return err
	}
	return s.change(ctx, p, session, true, func(ctx context.Context, c *conversation) ([]ferrule.Event, error) {
		return nil, errors.Join(c.close(), s.store.Delete(ctx, p.ID, session))
	})
}
