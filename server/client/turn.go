package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/server/api"
)

const (
	reconnectFor   = 30 * time.Second
	reconnectEvery = 250 * time.Millisecond
	stopTimeout    = 10 * time.Second
)

// A turn makes one whole stream of events out of as many connections as it takes.
type turn struct {
	session *Session
	yield   func(ferrule.Event, error) bool

	after int64 // the last entry yielded
	calls []ferrule.ToolCall
	heard time.Time

	// Each connection sends the reply in progress from its start. These count
	// its bytes, by kind: those yielded, and those on this connection.
	yielded, received map[ferrule.Kind]int
}

var (
	errLeft = errors.New("the consumer left")
	errLost = fmt.Errorf("%w: the server restarted during the turn", ferrule.ErrSession)
)

func (t *turn) run(ctx context.Context, m api.Message) {
	s := t.session
	resp, err := s.client.do(ctx, http.MethodPost, s.path("/messages"), eventStream, m)
	if err == nil {
		defer resp.Body.Close()
		t.after, _ = strconv.ParseInt(resp.Header.Get(api.AfterHeader), 10, 64)
		t.yielded, t.heard = map[ferrule.Kind]int{}, time.Now()
		err = t.relay(ctx, decode(resp.Body))
		for t.mayReconnect(ctx, err) {
			err = t.relay(ctx, s.events(ctx, t.after))
		}
	}
	if err == nil {
		return
	}
	if ctx.Err() != nil || errors.Is(err, errLeft) {
		stopCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
		defer cancel()
		stopErr := s.Stop(stopCtx)
		if errors.Is(err, errLeft) {
			return
		}
		err = errors.Join(fmt.Errorf("%w: %w", ferrule.ErrInterrupted, context.Cause(ctx)), stopErr)
	}
	failure, _ := errors.AsType[ferrule.Failure](err)
	result := &ferrule.Result{SessionID: s.ID(), Calls: t.calls, Failure: cmp.Or(failure, ferrule.ErrSession), Error: err.Error()}
	t.yield(ferrule.Event{Kind: ferrule.KindDone, Result: result}, turnError{result, err})
}

// mayReconnect reports, after a pause, whether trying again could cure err.
func (t *turn) mayReconnect(ctx context.Context, err error) bool {
	refusal, _ := errors.AsType[*api.Error](err)
	final := err == nil || errors.Is(err, errLeft) || errors.Is(err, errLost) || refusal != nil && refusal.Code != api.Unavailable
	if final || time.Since(t.heard) > reconnectFor {
		return false
	}
	select {
	case <-ctx.Done():
		return false
	case <-time.After(reconnectEvery):
		return true
	}
}

// relay yields one connection's events. It returns nil after the turn's last.
func (t *turn) relay(ctx context.Context, events iter.Seq2[ferrule.Event, error]) error {
	t.received = map[ferrule.Kind]int{}
	connected := false
	defer func() {
		if connected {
			t.heard = time.Now()
		}
	}()
	for e, err := range events {
		if err != nil {
			return err
		}
		connected = true
		if shown := api.Shown(e); shown != nil {
			d, err := t.session.Display(ctx, shown.ID)
			if err != nil {
				return err
			}
			*shown = *d
		}
		if e.Kind == ferrule.KindDone {
			e.Result.Calls = t.calls
			if e.Result.Failure != "" {
				err = turnError{result: e.Result}
			}
			t.yield(e, err)
			return nil
		}
		if e.Kind == api.KindStatus && e.Text == api.Idle {
			return errLost
		}
		if t.note(&e) && !t.yield(e, nil) {
			return errLeft
		}
		if e.Kind == ferrule.KindAsk && t.session.approve != nil {
			if err := t.answer(ctx, e.Approval); err != nil {
				return err
			}
		}
		t.after = max(t.after, e.Seq) // not sooner, so that an answer which was lost is asked for again
	}
	return errCut
}

// note keeps count, cuts from e what has been yielded before, and reports
// whether anything is left.
func (t *turn) note(e *ferrule.Event) bool {
	switch e.Kind {
	case api.KindStatus:
		return false
	case ferrule.KindText, ferrule.KindThinking:
		known := min(max(t.yielded[e.Kind]-t.received[e.Kind], 0), len(e.Text))
		t.received[e.Kind] += len(e.Text)
		t.yielded[e.Kind] = max(t.yielded[e.Kind], t.received[e.Kind])
		e.Text = e.Text[known:]
		return e.Text != ""
	case ferrule.KindReply, ferrule.KindRetry:
		if e.Parent != "" {
			break
		}
		if e.Reply != nil { // it may have ended while nobody was connected
			text := e.Reply.Message.Text()
			if n := t.yielded[ferrule.KindText]; n < len(text) && !t.yield(ferrule.Event{Kind: ferrule.KindText, Text: text[n:]}, nil) {
				t.yield = func(ferrule.Event, error) bool { return false }
			}
		}
		clear(t.yielded)
		clear(t.received)
	case ferrule.KindToolEnd:
		t.calls = append(t.calls, *e.Call)
	default:
	}
	return true
}

func (t *turn) answer(ctx context.Context, a *ferrule.Approval) error {
	s := t.session
	d, err := s.approve(ctx, a)
	if err != nil {
		d = ferrule.Decision{Message: fmt.Sprintf("approval failed: %v", err)}
	}
	err = s.client.call(ctx, http.MethodPost, s.path("/approvals/"+url.PathEscape(a.ID)), d, nil)
	if errors.Is(err, ferrule.ErrNotFound) {
		return nil // it was answered elsewhere
	}
	return err
}

// A turnError is a failed result as an error.
type turnError struct {
	result *ferrule.Result
	cause  error
}

func (e turnError) Error() string { return e.result.Error }

func (e turnError) Unwrap() error { return errors.Join(e.result.Failure, e.cause) }
