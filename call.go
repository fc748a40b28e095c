package ferrule

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/permission"
)

// A Call is one use of a tool, as the tool sees it. It is valid until the tool
// returns.
type Call struct {
	ID    string
	Name  string
	Input json.RawMessage

	SessionID string
	Principal Principal
	Policy    permission.Policy // as it stands now; the call has already passed it
	Scope     *Scope            // for state that lasts as long as the session is open

	// Progress tells the person how a long call is going.
	Progress func(text string)

	// Approve answers [Call.Ask] under [Tool.Invoke]. A session has its own.
	Approve Approver

	turn *turn
}

type callKey struct{}

// CallFrom returns the call that a tool is serving, or nil outside a tool.
func CallFrom(ctx context.Context) *Call {
	call, _ := ctx.Value(callKey{}).(*Call)
	return call
}

// Ask puts a question or a review to the person and waits. No rule, mode or
// hook can answer for them, and with nobody to ask the decision is no.
func (c *Call) Ask(ctx context.Context, a Approval) (Decision, error) {
	a.ID, a.SessionID, a.CallID, a.Tool, a.Input = newID(), c.SessionID, c.ID, c.Name, c.Input
	a.Suggest, a.Personal = nil, true
	switch {
	case c.turn != nil:
		return c.turn.ask(ctx, &a)
	case c.Approve != nil:
		return c.Approve(ctx, &a)
	}
	return nobodyToAsk, nil
}

// Generate asks a model something on the side, with retries, and charges the
// turn's budget for it. A nil model means the session's. A reply that was
// refused or cut short is an error.
func (c *Call) Generate(ctx context.Context, m llm.Model, req *llm.Request) (*llm.Response, error) {
	if c.turn != nil {
		return c.turn.aside(ctx, m, req)
	}
	if m == nil {
		return nil, errors.New("there is no model outside a session")
	}
	return finishReply(req, func(req *llm.Request) (*llm.Response, error) { return llm.Retry{}.Generate(ctx, m, req, nil) })
}

// Record appends a [KindData] event to the session's log, for the tool to read
// back after a restart. The model does not see it. Outside a session it does
// nothing.
func (c *Call) Record(ctx context.Context, key string, value any) error {
	data, err := json.Marshal(value)
	if err != nil || c.turn == nil {
		return err
	}
	return c.turn.record(ctx, Event{Kind: KindData, CallID: c.ID, Text: key, Data: data})
}

// RunHooks fires an event that belongs to a tool, such as [TaskCompleted], and
// returns the hooks' combined answer.
func (c *Call) RunHooks(ctx context.Context, in HookInput) HookOutput {
	if c.turn == nil {
		return HookOutput{}
	}
	return c.turn.runHooks(ctx, in)
}

// A ToolCall is the record of a call, in events and results.
type ToolCall struct {
	ID     string          `json:"id"`
	Name   string          `json:"name"`
	Input  json.RawMessage `json:"input"`
	Parent string          `json:"parent,omitempty"` // the Agent call, if a subagent made this one

	Output   []llm.Block   `json:"output,omitempty"`  // what the model was given
	Stored   string        `json:"stored,omitempty"`  // the attachment with all of an output that was too long
	Display  *Display      `json:"display,omitempty"` // what the person was given
	Failed   bool          `json:"failed,omitempty"`
	Denied   bool          `json:"denied,omitempty"` // it failed because it was not allowed to run
	Duration time.Duration `json:"duration,omitempty"`
}

// Text returns the text of the call's output.
func (c *ToolCall) Text() string { return llm.TextOf(c.Output) }

// A Principal is the person on whose behalf a session runs. The zero value is
// the local user.
type Principal struct {
	ID string // owns the session and its displays

	// Credentials are the person's own secrets for tools, by service, such as
	// "netbox". They never enter the log.
	Credentials map[string]string `json:"-"`
}

// String returns the ID, so that printing a principal shows no secret.
func (p Principal) String() string { return p.ID }

// LogValue implements [slog.LogValuer].
func (p Principal) LogValue() slog.Value { return slog.StringValue(p.ID) }

// A Scope holds the state that tools keep between calls, such as background
// jobs. The zero value is empty and ready, and safe for concurrent use.
type Scope struct {
	mu      sync.Mutex
	values  map[any]any
	closers []io.Closer
}

// Scoped returns the scope's value for key, made by create on first use. If
// the value is an [io.Closer], it is closed with the scope. As with contexts,
// keys should have an unexported type.
func Scoped[T any](s *Scope, key any, create func() T) T {
	s.mu.Lock()
	defer s.mu.Unlock()
	if value, ok := s.values[key].(T); ok {
		return value
	}
	if s.values == nil {
		s.values = map[any]any{}
	}
	value := create()
	s.values[key] = value
	if closer, ok := any(value).(io.Closer); ok {
		s.closers = append(s.closers, closer)
	}
	return value
}

// Close closes the scope's values, newest first, and empties it.
func (s *Scope) Close() error {
	s.mu.Lock()
	closers := s.closers
	s.values, s.closers = nil, nil
	s.mu.Unlock()
	var errs []error
	for _, closer := range slices.Backward(closers) {
		errs = append(errs, closer.Close())
	}
	return errors.Join(errs...)
}

// recoverAs, when deferred, turns a panic in a user's function into an error.
func recoverAs(err *error) {
	if r := recover(); r != nil {
		*err = fmt.Errorf("panic: %v", r)
	}
}
