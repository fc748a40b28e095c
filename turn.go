package ferrule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/permission"
)

// How often in a row the loop lets something go wrong before it gives up.
const (
	maxCutReplies = 3 // replies whose tool calls were cut off
	maxBadAnswers = 3 // final answers that break the schema
	maxPauses     = 8 // paused provider-side tools
	maxHookStops  = 8 // ends of the turn that a hook refused
)

// A turn is one agent working on one prompt: the loop.
type turn struct {
	run     *run
	session *Session
	agent   *Agent
	history *history
	hooks   []Hook
	result  *Result
	toolbox *toolbox

	model      llm.Model // as chosen, so perhaps a ladder
	onFallback bool

	parent     *turn  // of a subagent
	callID     string // the Agent call that started a subagent
	background bool   // whether that call has already returned
	team       team

	cutReplies, badAnswers, pauses, hookStops, failedCalls int
}

// converse takes input, or with none picks up unfinished work, and runs the
// loop. However it ends, every tool call has a result.
func (t *turn) converse(ctx context.Context, input []llm.Block) error {
	if err := t.loadTools(ctx); err != nil {
		return fmt.Errorf("%w: %w", ErrStartup, err)
	}
	if len(input) > 0 {
		if err := t.acceptPrompt(ctx, input); err != nil {
			return err
		}
	} else if !t.history.unfinished() {
		return fmt.Errorf("%w: there is no unfinished turn to go on with", ErrSession)
	}

	teamCtx, dismiss := context.WithCancel(ctx)
	t.team.ctx = teamCtx
	err := t.loop(ctx)
	dismiss()
	t.team.running.Wait()
	return cmp.Or(err, t.settle(ctx), t.record(ctx, t.vetSteering(ctx, t.takeSteering(true))...))
}

func isBlank(input []llm.Block) bool {
	return strings.TrimSpace(llm.TextOf(input)) == "" && !slices.ContainsFunc(input, isMedia)
}

// vetSteering takes input from Steer past the hooks that any other prompt
// passes. They run even if the turn is ending, since the input is then stored.
func (t *turn) vetSteering(ctx context.Context, prompts []Event) (events []Event) {
	for _, e := range prompts {
		hook := t.runHooks(context.WithoutCancel(ctx), HookInput{Event: UserPromptSubmit, Prompt: llm.TextOf(e.Blocks)})
		if hook.Block || hook.Stop {
			t.emit(Event{Kind: KindNotice, Text: "a hook rejected your message: " + cmp.Or(hook.Reason, "no reason was given")})
			// The turn may have stayed open for this message alone, and the model needs something to answer.
			e = Event{Kind: KindNote, Text: "The user sent a message, but a hook withheld it."}
		}
		if events = append(events, e); hook.Context != "" && e.Kind == KindPrompt {
			events = append(events, Event{Kind: KindNote, Text: hook.Context})
		}
	}
	return events
}

func (t *turn) acceptPrompt(ctx context.Context, input []llm.Block) error {
	if isBlank(input) {
		return fmt.Errorf("%w: the prompt is empty", ErrStartup)
	}
	var note string
	if t.parent != nil {
		note = t.runHooks(ctx, HookInput{Event: SubagentStart}).Context
	} else {
		if t.session.source != "" {
			note = t.runHooks(ctx, HookInput{Event: SessionStart, Source: t.session.source, Model: t.model.Info().ID}).Context
		}
		hook := t.runHooks(ctx, HookInput{Event: UserPromptSubmit, Prompt: llm.TextOf(input)})
		if hook.Block {
			return fmt.Errorf("%w: %s", ErrBlocked, cmp.Or(hook.Reason, "the prompt was rejected"))
		}
		note = joinLines(note, hook.Context)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err := t.settle(ctx); err != nil {
		return err
	}

	var events []Event
	// A paused provider-side call cannot be followed by a prompt in its native form.
	if epoch := t.toolbox.epoch(); !sameEpoch(epoch, t.history.epoch) || t.history.stop == llm.StopPause {
		events = append(events, Event{Kind: KindEpoch, Epoch: epoch})
	}
	events = append(events, Event{Kind: KindPrompt, Blocks: input})
	if t.parent == nil && t.policy().Mode == permission.Plan {
		note = joinLines(note, planReminder)
	}
	if note != "" {
		events = append(events, Event{Kind: KindNote, Text: note})
	}
	if t.parent == nil {
		t.session.source = ""
		t.takeSteering(false) // from the moment that the prompt is acknowledged
	}
	return t.record(ctx, events...)
}

func (t *turn) loop(ctx context.Context) error {
	for {
		if err := t.runCalls(ctx); err != nil {
			return err
		}
		if t.history.stop != llm.StopPause {
			if err := t.record(ctx, slices.Concat(t.team.takeReports(), t.vetSteering(ctx, t.takeSteering(false)))...); err != nil {
				return err
			}
		}
		if err := t.checkLimits(ctx); err != nil {
			return err
		}
		reply, err := t.generate(ctx)
		if err != nil {
			return err
		}
		if done, err := t.handle(ctx, reply); done || err != nil {
			return err
		}
	}
}

func (t *turn) checkLimits(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if limit := t.agent.Limits.Turns; limit > 0 && t.result.Turns >= limit {
		return fmt.Errorf("%w: no answer after %d model calls", ErrTurnLimit, limit)
	}
	return t.checkBudget()
}

func (t *turn) checkBudget() error {
	t.run.mu.Lock()
	defer t.run.mu.Unlock()
	for above := t; above != nil; above = above.parent {
		if limit := above.agent.Limits.Cost; limit > 0 && above.result.Cost >= limit {
			return fmt.Errorf("%w: spent $%.4f of $%.4f", ErrBudget, above.result.Cost, limit)
		}
	}
	return nil
}

// handle acts on a reply's stop reason, and reports whether the turn is done.
func (t *turn) handle(ctx context.Context, reply Event) (done bool, err error) {
	resp := reply.Reply
	discard := Event{Kind: KindAside, Model: reply.Model, Spend: reply.Spend}
	hasCalls := len(resp.Message.ToolCalls()) > 0
	if resp.Stop != llm.StopMaxTokens {
		t.cutReplies = 0
	}
	if resp.Stop != llm.StopPause {
		t.pauses = 0
	}

	switch resp.Stop {
	case llm.StopRefusal:
		t.result.Text = ""
		return true, cmp.Or(t.record(ctx, discard), fmt.Errorf("%w: %s", ErrRefusal, cmp.Or(resp.Detail, "no reason was given")))
	case llm.StopBadSchema:
		return false, cmp.Or(t.record(ctx, discard), t.rejectAnswer(ctx, errors.New("the reply did not match its schema")))
	case llm.StopContextFull:
		t.emitRetry("the context window filled up during the reply")
		return false, cmp.Or(t.record(ctx, discard), t.compactToFit(ctx))
	case llm.StopMaxTokens:
		return false, t.handleCut(ctx, reply)
	case llm.StopPause:
		if t.pauses++; t.pauses > maxPauses {
			return true, cmp.Or(t.record(ctx, reply), fmt.Errorf("%w: the provider paused %d times in a row", ErrProvider, t.pauses))
		}
		return false, t.record(ctx, reply)
	case llm.StopEnd, llm.StopSequence, llm.StopToolUse:
		if err := t.record(ctx, reply); err != nil || hasCalls {
			return false, err
		}
		return t.finish(ctx)
	default:
		return true, cmp.Or(t.record(ctx, discard), fmt.Errorf("%w: the reply ended for an unknown reason, %q", ErrProvider, resp.Stop))
	}
}

// handleCut deals with a reply that reached the output limit. None of its calls
// run, and their results are stored with it so that no resume runs them either.
func (t *turn) handleCut(ctx context.Context, reply Event) error {
	events := []Event{reply}
	for _, call := range reply.Reply.Message.ToolCalls() {
		events = append(events, t.notRun(call, "Not run: your reply reached the output limit and was cut off. Make smaller calls."))
	}
	if err := t.record(ctx, events...); err != nil {
		return err
	}
	if len(events) == 1 {
		return fmt.Errorf("%w: it was cut off at the output limit; raise max_tokens", ErrOutput)
	}
	if t.cutReplies++; t.cutReplies >= maxCutReplies {
		return fmt.Errorf("%w: %d tool calls in a row were cut off at the output limit", ErrOutput, t.cutReplies)
	}
	return nil
}

// finish decides whether a reply with no calls ends the turn.
func (t *turn) finish(ctx context.Context) (done bool, err error) {
	if t.team.awaitReport(ctx) {
		return false, nil
	}
	if t.agent.Format != nil {
		output, err := parseAnswer(t.agent.Format, t.result.Text)
		if err != nil {
			return false, t.rejectAnswer(ctx, err)
		}
		t.result.Output = output
	}
	if reason := t.stopHooks(ctx); reason != "" {
		t.result.Output = nil
		if t.hookStops++; t.hookStops > maxHookStops {
			return true, fmt.Errorf("%w: it refused the answer %d times: %s", ErrBlocked, t.hookStops, reason)
		}
		return false, t.record(ctx, Event{Kind: KindNote, Text: reason})
	}
	if ctx.Err() != nil {
		return true, context.Cause(ctx)
	}
	if t.stopSteering() {
		return false, nil
	}
	if strings.TrimSpace(t.result.Text) == "" {
		t.emit(Event{Kind: KindNotice, Text: "the model ended its turn without an answer"})
	}
	return true, nil
}

// stopHooks returns the reason to keep working, if a hook has one.
func (t *turn) stopHooks(ctx context.Context) string {
	in := HookInput{Event: Stop, StopHookActive: t.hookStops > 0, LastMessage: t.result.Text}
	if t.parent != nil {
		in.Event = SubagentStop
	}
	hook := t.runHooks(ctx, in)
	if t.background && !hook.Block {
		in.Event, in.TeammateName = TeammateIdle, t.agent.Name
		hook = t.runHooks(ctx, in)
	}
	if !hook.Block {
		return ""
	}
	return joinLines(cmp.Or(hook.Reason, "Keep working."), hook.Context)
}

func (t *turn) rejectAnswer(ctx context.Context, why error) error {
	if t.badAnswers++; t.badAnswers >= maxBadAnswers {
		return fmt.Errorf("%w: it broke the response schema %d times: %w", ErrOutput, t.badAnswers, why)
	}
	t.emitRetry("the answer broke its schema; asking again")
	return t.record(ctx, Event{Kind: KindNote, Text: fmt.Sprintf("That reply was rejected (%v). Try again, and keep to the schema.", why)})
}

func (t *turn) emitRetry(why string) { t.emit(Event{Kind: KindRetry, Text: why}) }
