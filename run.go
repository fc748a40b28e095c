package ferrule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"sync"
	"time"
)

// A run is one exclusive use of a session. The agent's turn and its subagents'
// share it: one log, one stream of events, one budget.
type run struct {
	cancel   context.CancelCauseFunc // ends it with a cause that wraps a Failure
	released chan struct{}           // closed when the session is free again
	asking   sync.Mutex              // a person is asked one thing at a time

	mu      sync.Mutex // keeps events in the order of the log
	deliver func(Event)
	calls   []ToolCall
	over    bool // a tool that outlived its turn can add nothing

	// These are guarded by the session's mutex.
	steerable bool
	steering  []Event
}

// start returns the events of work, run as a turn.
//
// Work has its own goroutine, because tools report from theirs. It waits while
// each event is handled, so a consumer never falls behind an approval.
func (s *Session) start(ctx context.Context, work func(context.Context, *turn) error) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		events, handled := make(chan Event), make(chan struct{})
		var (
			done Event
			err  error
		)
		go func() {
			defer close(events)
			done, err = s.runTurn(ctx, work, func(e Event) {
				events <- e
				<-handled
			})
		}()
		defer func() { // also after a break or a panic
			cancel()
			close(handled)
			for range events { //nolint:revive // the turn records its own end, unheard
			}
		}()
		for e := range events {
			if !yield(e, nil) {
				return
			}
			handled <- struct{}{}
		}
		yield(done, err)
	}
}

// runTurn returns the turn's KindDone event. It does not deliver it, so that the
// session is free again by the time that the consumer hears of the end.
func (s *Session) runTurn(ctx context.Context, work func(context.Context, *turn) error, deliver func(Event)) (Event, error) {
	began := time.Now()
	ctx, observed := s.observe(ctx, Step{Kind: StepTurn, Agent: s.agent})
	done := Event{Kind: KindDone, Result: &Result{SessionID: s.id}}
	err := s.exclusively(ctx, deliver, func(ctx context.Context, t *turn) error {
		seq := s.seq
		err := t.withinTime(ctx, func(ctx context.Context) error {
			if err := t.agent.check(t.model, t.agent.Limits.Cost > 0, 0); err != nil {
				return fmt.Errorf("%w: %w", ErrStartup, err)
			}
			return work(ctx, t)
		})

		t.run.mu.Lock()
		defer t.run.mu.Unlock()
		t.run.over = true
		t.result.Calls, t.result.Duration = t.run.calls, time.Since(began)
		if done.Result = t.result; err != nil {
			t.result.fail(err)
		}
		if s.seq == seq {
			return err // nothing began, so the log needs no end
		}
		last := []Event{done}
		if storeErr := s.append(ctx, last); storeErr != nil {
			return cmp.Or(err, fmt.Errorf("%w: %w", ErrSession, storeErr))
		}
		done = last[0]
		t.observeStored(ctx, done)
		return err
	})
	if err != nil {
		done.Result.fail(err)
	}
	observed.finish(done.Result, err)
	return done, err
}

// amend changes the log between turns.
func (s *Session) amend(ctx context.Context, work func(context.Context, *turn) error) error {
	return s.exclusively(ctx, func(Event) {}, work)
}

// exclusively runs work while no other turn runs here or in another process,
// on a history that is up to date.
func (s *Session) exclusively(ctx context.Context, deliver func(Event), work func(context.Context, *turn) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	r := &run{cancel: cancel, deliver: deliver, released: make(chan struct{})}

	s.mu.Lock()
	model, closed, busy := s.model, s.closed, s.running != nil
	if !closed && !busy {
		s.running = r
	}
	s.mu.Unlock()
	if closed {
		return fmt.Errorf("%w: %w", ErrSession, errClosed)
	}
	if busy {
		return fmt.Errorf("%w: %w", ErrSession, ErrBusy)
	}
	defer func() {
		s.mu.Lock()
		s.running = nil
		s.mu.Unlock()
		close(r.released)
	}()

	unlock, err := s.store.Lock(ctx, s.id)
	if err == nil {
		defer unlock()
		err = s.catchUp(ctx)
	}
	if err != nil {
		return asFailure(ctx, fmt.Errorf("%w: %w", ErrSession, err))
	}
	return work(ctx, &turn{
		run: r, session: s, agent: s.agent, history: &s.history, model: model, hooks: s.agent.Hooks,
		result: &Result{SessionID: s.id},
	})
}

// withinTime runs work under the agent's time limit.
func (t *turn) withinTime(ctx context.Context, work func(context.Context) error) error {
	if limit := t.agent.Limits.Time; limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit, fmt.Errorf("%w after %s", ErrTimeout, limit))
		defer cancel()
	}
	return asFailure(ctx, work(ctx))
}

// asFailure blames an error on the end of ctx, if it has ended.
func asFailure(ctx context.Context, err error) error {
	if err == nil || ctx.Err() == nil {
		return err
	}
	cause := context.Cause(ctx)
	if _, ok := errors.AsType[Failure](cause); ok {
		return cause
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("%w: %w", ErrTimeout, cause)
	}
	return fmt.Errorf("%w: %w", ErrInterrupted, cause)
}

// record stores events and then delivers them. A store that fails ends the run:
// nothing may happen that the log does not know of.
func (t *turn) record(ctx context.Context, events ...Event) error {
	if len(events) == 0 {
		return nil
	}
	t.run.mu.Lock()
	defer t.run.mu.Unlock()
	if t.run.over {
		return fmt.Errorf("%w: the turn has ended", ErrSession)
	}
	for i := range events {
		events[i].Parent = t.callID
	}
	if err := t.session.append(ctx, events); err != nil {
		return t.storeFailed(err)
	}
	for _, e := range events {
		if t.parent != nil {
			t.history.apply(e.stored())
		}
		for above := t; above != nil && e.Spend != nil; above = above.parent {
			above.result.Spend = above.result.Add(*e.Spend)
		}
		if e.Kind == KindToolEnd {
			t.run.calls = append(t.run.calls, *e.Call)
		}
		t.observeStored(ctx, e)
		t.run.deliver(e)
	}
	return nil
}

// emit delivers an event that is not stored.
func (t *turn) emit(e Event) {
	t.run.mu.Lock()
	defer t.run.mu.Unlock()
	if !t.run.over {
		e.Parent = t.callID
		t.run.deliver(e)
	}
}

func (t *turn) attach(ctx context.Context, key string, data []byte) error {
	ctx, cancel := storeContext(ctx)
	defer cancel()
	if err := t.session.store.Attach(ctx, t.session.id, key, data); err != nil {
		return t.storeFailed(err)
	}
	return nil
}

func (t *turn) storeFailed(err error) error {
	err = fmt.Errorf("%w: %w", ErrSession, err)
	t.run.cancel(err)
	return err
}

// takeSteering returns the input that Steer has queued. A turn that is ending
// refuses more, so that none is accepted and then lost.
func (t *turn) takeSteering(ending bool) []Event {
	if t.parent != nil {
		return nil
	}
	t.session.mu.Lock()
	defer t.session.mu.Unlock()
	steering := t.run.steering
	t.run.steering, t.run.steerable = nil, !ending
	return steering
}

// stopSteering refuses further input unless some is waiting, which it reports.
func (t *turn) stopSteering() (waiting bool) {
	if t.parent != nil {
		return false
	}
	t.session.mu.Lock()
	defer t.session.mu.Unlock()
	t.run.steerable = len(t.run.steering) > 0
	return t.run.steerable
}

var errAbandoned = errors.New("it did not stop when told to")

// await runs a user's function, and turns a panic into an error. Once ctx has
// ended it waits only for grace, so that a function which ignores its context
// cannot hold the session for ever.
func await[T any](ctx context.Context, grace time.Duration, f func() (T, error)) (T, error) {
	var (
		value T
		err   error
	)
	returned := make(chan struct{})
	go func() {
		defer close(returned)
		defer recoverAs(&err)
		value, err = f()
	}()
	select {
	case <-returned:
		return value, err
	case <-ctx.Done():
	}
	select {
	case <-returned:
		return value, err
	case <-time.After(grace):
		var zero T
		return zero, errAbandoned
	}
}
