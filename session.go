package ferrule

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/permission"
)

// SessionOptions choose which session [Agent.Open] opens, and for whom.
type SessionOptions struct {
	// Resume names a stored session to go on with. With Fork, the new session
	// starts as a copy and leaves that one as it is.
	Resume string
	Fork   bool

	// ID names a new session or a fork. Empty means a random one.
	ID string

	Principal Principal
	Approve   Approver // nil means the agent's
}

// A Session is a conversation with an agent. It runs one turn at a time. Its
// methods are safe for concurrent use, and those that take no context may be
// called while handling an event.
//
// The model, the mode and "always allow" decisions belong to this value, not to
// the log: a resumed session starts from its agent's.
type Session struct {
	id        string
	agent     *Agent
	store     Store
	principal Principal
	approve   Approver
	scope     Scope

	// These belong to whoever runs the turn.
	seq     int64
	history history
	source  string // for SessionStart hooks, until they have run

	mu      sync.Mutex
	spend   Spend
	model   llm.Model
	mode    permission.Mode
	allowed []permission.Rule
	running *run
	closed  bool
}

// Open starts, resumes or forks a session. opts may be nil. Close the session
// when you are done with it.
func (a *Agent) Open(ctx context.Context, opts *SessionOptions) (*Session, error) {
	opts = cmp.Or(opts, new(SessionOptions))
	s := &Session{
		id: cmp.Or(opts.ID, newID()), agent: a, store: a.Store, principal: opts.Principal,
		approve: opts.Approve, model: a.Model, mode: a.Policy.Mode,
	}
	if s.store == nil {
		s.store = new(memoryStore)
	}
	if s.approve == nil {
		s.approve = a.Approve
	}
	origin := Event{Kind: KindOpen, Origin: &Origin{Version: LogVersion, Agent: a.Name, Owner: s.principal.ID}}

	var err error
	switch {
	case opts.Resume == "":
		s.source = "startup"
		err = s.append(ctx, []Event{origin})
	case opts.Fork:
		s.source = "fork"
		err = s.fork(ctx, opts.Resume, origin)
	default:
		s.id, s.source = opts.Resume, "resume"
		if _, err = ReadOrigin(ctx, s.store, s.principal, s.id); err == nil {
			err = s.catchUp(ctx)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrSession, err)
	}
	return s, nil
}

// ID returns the name under which the session is stored.
func (s *Session) ID() string { return s.id }

// Send starts a turn when it is ranged over, and yields its events. The last is
// always a [KindDone] with the result, and only that one can come with an
// error. The turn waits while you handle an event, and breaking out of the loop
// interrupts it.
//
// With no input, Send finishes a turn that failed or whose process died: calls
// that had not started are run, and the model is asked again.
func (s *Session) Send(ctx context.Context, input ...llm.Block) iter.Seq2[Event, error] {
	return s.start(ctx, func(ctx context.Context, t *turn) error { return t.converse(ctx, input) })
}

// Run is [Session.Send] for when only the result matters. It is never nil.
func (s *Session) Run(ctx context.Context, prompt string) (*Result, error) {
	return finalResult(s.Send(ctx, llm.Text(prompt)))
}

// Steer adds to the running turn: the model sees the input before its next
// reply, and a [KindPrompt] event acknowledges it unless a UserPromptSubmit
// hook objects. If no turn is running, or the input is empty, it returns false,
// and the input should be sent instead.
func (s *Session) Steer(input ...llm.Block) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running == nil || !s.running.steerable || isBlank(input) {
		return false
	}
	s.running.steering = append(s.running.steering, Event{Kind: KindPrompt, Blocks: input})
	return true
}

// Interrupt ends the running turn, if there is one, with [ErrInterrupted].
func (s *Session) Interrupt() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running != nil {
		s.running.cancel(ErrInterrupted)
	}
}

// Compact replaces the model's history with a summary, which instructions can
// shape. The transcript keeps everything. Long turns compact by themselves.
func (s *Session) Compact(ctx context.Context, instructions string) (*Result, error) {
	return finalResult(s.start(ctx, func(ctx context.Context, t *turn) error {
		if !t.history.hasReply() {
			return nil
		}
		if err := t.settle(ctx); err != nil {
			return err
		}
		return t.compact(ctx, "manual", instructions)
	}))
}

// Reset makes the model forget the conversation. The transcript keeps it.
func (s *Session) Reset(ctx context.Context) error {
	return s.amend(ctx, func(ctx context.Context, t *turn) error {
		if err := t.settle(ctx); err != nil {
			return err
		}
		s.source = "clear"
		epoch := *cmp.Or(t.history.epoch, new(Epoch))
		epoch.Clear, epoch.Summary = true, ""
		return t.record(ctx, Event{Kind: KindEpoch, Epoch: &epoch})
	})
}

// Rewind withdraws the prompt with the given Seq and all that followed, so that
// an edited one can be sent. It does not undo what tools did.
func (s *Session) Rewind(ctx context.Context, prompt int64) error {
	return s.amend(ctx, func(ctx context.Context, t *turn) error {
		entries, err := s.Transcript(ctx)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(entries, func(e Event) bool { return e.Seq == prompt && e.Kind == KindPrompt && e.Parent == "" }) {
			return fmt.Errorf("prompt %d: %w", prompt, ErrNotFound)
		}
		if err := t.record(ctx, Event{Kind: KindRewind, To: prompt}); err != nil {
			return err
		}
		return s.refold(ctx)
	})
}

// Transcript returns the session's entries, as [ReadTranscript] does.
func (s *Session) Transcript(ctx context.Context) ([]Event, error) {
	return ReadTranscript(ctx, s.store, s.principal, s.id)
}

// Spend returns what the whole session has used.
func (s *Session) Spend() Spend {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.spend
}

// SetModel changes the model from the next turn on. The conversation stays.
func (s *Session) SetModel(m llm.Model) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.model = m
}

// Mode returns the permission mode, which an approved plan changes.
func (s *Session) Mode() permission.Mode { return cmp.Or(s.policy().Mode, permission.Default) }

// SetMode changes the permission mode from the next call on.
func (s *Session) SetMode(mode permission.Mode) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.mode = mode
}

// Close interrupts a running turn and waits for it, runs SessionEnd hooks, and
// ends what tools left running. A stored session can still be resumed. Do not
// call it while handling one of the session's events.
func (s *Session) Close() error {
	s.mu.Lock()
	running, closed := s.running, s.closed
	s.closed = true
	s.mu.Unlock()
	if closed {
		return nil
	}
	if running != nil {
		running.cancel(ErrInterrupted)
		<-running.released
	}
	if len(s.agent.Hooks) > 0 {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		s.runHooks(ctx, s.agent.Hooks, s.policy(), HookInput{Event: SessionEnd, Reason: "other"})
	}
	return s.scope.Close()
}

func (s *Session) policy() permission.Policy {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.agent.Policy
	p.Mode = s.mode
	if len(s.allowed) > 0 {
		p.Allow = slices.Concat(p.Allow, s.allowed)
	}
	return p
}

func (s *Session) allow(rules []permission.Rule) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.allowed = append(s.allowed, rules...)
}

func finalResult(events iter.Seq2[Event, error]) (result *Result, err error) {
	var last Event
	for last, err = range events {
		result = last.Result
	}
	return result, err
}

// newID returns 100 random bits in a form that suits URLs and file names.
func newID() string { return strings.ToLower(rand.Text()[:20]) }

var errClosed = errors.New("the session is closed")
