package ferrule

import (
	"context"
	"time"

	"github.com/ferrule/ferrule/llm"
)

// An Observer watches an agent work, for traces, metrics or an audit log. It is
// called as each step begins. The step runs in the context that it returns, so
// the steps within see what it added. Then end, unless it is nil, is called
// with the outcome filled in.
//
// An observer is called from many goroutines and the turn waits for it, so it
// must be quick. It must not change the step.
type Observer func(ctx context.Context, step *Step) (_ context.Context, end func())

// A Step is a part of an agent's work. Kind says which of its fields are set.
type Step struct {
	Kind      StepKind
	SessionID string
	Principal string // its ID
	Agent     *Agent // the one at work, so perhaps a subagent

	Model   llm.Info
	Request *llm.Request
	Call    *ToolCall
	Event   *Event

	// The outcome, which is set by the end.
	Err         error // a tool's own failure is in Call instead
	Result      *Result
	Reply       *llm.Response // nil after an error, and so is Spend
	Spend       *Spend
	Retries     int
	FirstOutput time.Duration // until the model's first words; zero if it streamed none
}

// A StepKind says what a [Step] is.
type StepKind string

// The kinds of step, with the fields that each sets.
const (
	StepTurn     StepKind = "turn"     // Result
	StepSubagent StepKind = "subagent" // Result
	StepModel    StepKind = "model"    // Model, Request, Reply, Spend, Retries, FirstOutput: a call with its retries
	StepTool     StepKind = "tool"     // Call: from the permission check to the stored result
	StepEvent    StepKind = "event"    // Event, just stored. These take no time, and come in the order of the log
)

// observe tells the session's observer that a step begins.
func (s *Session) observe(ctx context.Context, step Step) (context.Context, observation) {
	if s.agent.Observe == nil {
		return ctx, observation{}
	}
	o := observation{step: new(step)}
	o.step.SessionID, o.step.Principal = s.id, s.principal.ID
	ctx, o.end = s.agent.Observe(ctx, o.step)
	return ctx, o
}

// An observation is a step under way. The zero value has nobody watching.
type observation struct {
	step *Step
	end  func()
}

func (o observation) finish(result *Result, err error) {
	if o.end != nil {
		o.step.Result, o.step.Err = result, err
		o.end()
	}
}

// observeStored shows the observer an event that is now in the log.
func (t *turn) observeStored(ctx context.Context, e Event) {
	if t.session.agent.Observe != nil {
		_, o := t.session.observe(ctx, Step{Kind: StepEvent, Agent: t.agent, Event: new(e)})
		o.finish(nil, nil)
	}
}

// callModel is retry.Generate as a step.
func (t *turn) callModel(ctx context.Context, retry llm.Retry, m llm.Model, req *llm.Request, emit func(llm.Delta)) (*llm.Response, error) {
	if t.session.agent.Observe == nil {
		return retry.Generate(ctx, m, req, emit)
	}
	ctx, o := t.session.observe(ctx, Step{Kind: StepModel, Agent: t.agent, Model: m.Info(), Request: req})
	began := time.Now()
	resp, err := retry.Generate(ctx, m, req, func(d llm.Delta) {
		switch {
		case d.Kind == llm.DeltaRetry:
			o.step.Retries++
		case o.step.FirstOutput == 0 && d.Text != "" && (d.Kind == llm.DeltaText || d.Kind == llm.DeltaThinking):
			o.step.FirstOutput = time.Since(began)
		}
		emit(d)
	})
	if err == nil {
		o.step.Reply, o.step.Spend = resp, spendOf(m, resp.Usage)
	}
	o.finish(nil, err)
	return resp, err
}
