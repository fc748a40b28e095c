package ferrule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ferrule/ferrule/llm"
)

const (
	maxParallelCalls = 16
	toolGrace        = 5 * time.Second // for a tool to return once its context has ended

	outcomeUnknown = "The call was interrupted and its outcome is unknown: it may have taken effect. Check before you repeat it."
)

// runCalls answers the last reply's calls. Neighbouring read-only calls run
// together, and any other call runs alone, in the model's order.
func (t *turn) runCalls(ctx context.Context) error {
	var (
		calls []*ToolCall
		batch errgroup.Group
	)
	batch.SetLimit(maxParallelCalls)
	for _, p := range slices.Clone(t.history.pending) {
		if p.result != nil {
			continue
		}
		if p.started { // by a process that died
			batch.Go(func() error { return t.record(ctx, t.notRun(p.Block, outcomeUnknown)) })
			continue
		}
		call := &ToolCall{ID: p.ID, Name: p.Name, Input: p.Input, Parent: t.callID}
		calls = append(calls, call)
		tool, err := t.toolbox.resolve(call)
		if err != nil || tool.ReadOnly {
			batch.Go(func() error { return t.runCall(ctx, tool, call, err) })
			continue
		}
		if err := batch.Wait(); err != nil {
			return err
		}
		if err := t.runCall(ctx, tool, call, nil); err != nil {
			return err
		}
	}
	if err := batch.Wait(); err != nil || ctx.Err() != nil {
		return cmp.Or(err, context.Cause(ctx))
	}
	return t.route(ctx, calls)
}

// runCall records the outcome of one call, which invalid may already have
// decided. It fails only if the turn cannot go on.
func (t *turn) runCall(ctx context.Context, tool *Tool, call *ToolCall, invalid error) (err error) {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	ctx, observed := t.session.observe(ctx, Step{Kind: StepTool, Agent: t.agent, Call: call})
	defer func() { observed.finish(nil, err) }()
	if invalid != nil {
		return t.endCall(ctx, call, Output{}, invalid, "")
	}
	hint, err := t.authorize(ctx, tool, call)
	if err != nil {
		call.Denied = true
		return t.endCall(ctx, call, Output{}, fmt.Errorf("permission denied: %w", err), hint)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}

	// The start is stored first: after a crash, it is how we know not to run the call again.
	started := *call
	if err := t.record(ctx, Event{Kind: KindToolStart, Call: &started}); err != nil {
		return err
	}
	began := time.Now()
	out, err := await(ctx, toolGrace, func() (Output, error) { return tool.run(ctx, t.newCall(&started)) })
	call.Duration = time.Since(began)
	if err != nil && ctx.Err() != nil && !tool.ReadOnly {
		err = errors.New(outcomeUnknown) //nolint:staticcheck // sentences for the model
	}

	in := t.toolHookInput(PostToolUse, tool, call)
	if in.ToolResponse = llm.TextOf(out.Blocks); err != nil {
		in.Event, in.Error, in.ToolResponse, in.IsInterrupt = PostToolUseFailure, joinLines(in.ToolResponse, err.Error()), "", ctx.Err() != nil
	}
	// These hooks may be what keeps a secret out of the log, so an interruption does not skip them.
	post := t.runHooks(context.WithoutCancel(ctx), in)
	if post.UpdatedOutput != nil {
		out.Blocks = withText(out.Blocks, *post.UpdatedOutput)
		call.Failed, err = err != nil, nil
	}
	if post.Block {
		hint = joinLines(hint, post.Reason)
	}
	return t.endCall(ctx, call, out, err, joinLines(hint, post.Context))
}

func (t *turn) newCall(call *ToolCall) *Call {
	return &Call{
		ID: call.ID, Name: call.Name, Input: call.Input,
		SessionID: t.session.id, Principal: t.session.principal, Policy: t.policy(), Scope: &t.session.scope,
		Progress: func(text string) { t.emit(Event{Kind: KindProgress, CallID: call.ID, Text: text}) },
		turn:     t,
	}
}

func (t *turn) endCall(ctx context.Context, call *ToolCall, out Output, failure error, hint string) error {
	if out.Display != nil {
		display := *out.Display // the tool may return the same one again
		if err := t.saveDisplay(ctx, &display); err != nil {
			failure = cmp.Or(failure, err)
		} else {
			call.Display = &display
		}
	}
	text := llm.TextOf(out.Blocks)
	if failure != nil {
		call.Failed, text = true, joinLines(text, failure.Error())
	}
	text, err := t.shorten(ctx, call, strings.ToValidUTF8(text, "\uFFFD"))
	if err != nil {
		return err
	}
	if hint != "" {
		text = joinLines(text, "<system-reminder>\n"+hint+"\n</system-reminder>")
	}
	if call.Output = withText(out.Blocks, text); len(call.Output) == 0 {
		call.Output = []llm.Block{llm.Text("(no output)")}
	}
	return t.record(ctx, Event{Kind: KindToolEnd, Call: call})
}

// withText returns text followed by the blocks that are not text.
func withText(blocks []llm.Block, text string) []llm.Block {
	var out []llm.Block
	if strings.TrimSpace(text) != "" {
		out = append(out, llm.Text(text))
	}
	for _, b := range blocks {
		if b.Kind != llm.BlockText {
			out = append(out, b)
		}
	}
	return out
}

// settle gives every unanswered call an error result. Providers reject a
// conversation that has a call without one.
func (t *turn) settle(ctx context.Context) error {
	var events []Event
	for _, p := range t.history.pending {
		switch {
		case p.result != nil:
		case p.started:
			events = append(events, t.notRun(p.Block, outcomeUnknown))
		default:
			events = append(events, t.notRun(p.Block, "Not run: the turn ended first."))
		}
	}
	return t.record(ctx, events...)
}

func (t *turn) notRun(call llm.Block, why string) Event {
	return Event{Kind: KindToolEnd, Call: &ToolCall{
		ID: call.ID, Name: call.Name, Input: call.Input, Parent: t.callID, Failed: true, Output: []llm.Block{llm.Text(why)},
	}}
}
