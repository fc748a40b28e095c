package ferrule

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/ferrule/ferrule/llm"
)

// failuresToClimb is how many tool calls in a row must fail to move up a ladder.
const failuresToClimb = 2

// current returns the model for the next request.
func (t *turn) current() llm.Model {
	if t.onFallback {
		return t.agent.Fallback
	}
	if ladder, ok := t.model.(llm.Ladder); ok {
		return ladder[min(t.history.tier, len(ladder)-1)]
	}
	return t.model
}

func (t *turn) canClimb() bool {
	ladder, ok := t.model.(llm.Ladder)
	return ok && !t.onFallback && t.history.tier < len(ladder)-1
}

// climb moves up one tier, if there is one, for the rest of the conversation.
func (t *turn) climb(ctx context.Context, reason string) error {
	ladder, _ := t.model.(llm.Ladder)
	if !t.canClimb() {
		return nil
	}
	t.failedCalls = 0
	tier := t.history.tier + 1
	return t.record(ctx, Event{Kind: KindSwitch, Model: ladder[tier].Info().ID, Tier: tier, Text: reason})
}

// canLeave reports whether another model should take over after a failure.
func (t *turn) canLeave(e *llm.Error) bool {
	if e.Kind == llm.Overloaded && t.canClimb() {
		return true
	}
	return t.agent.Fallback != nil && !t.onFallback && (e.Temporary() || e.Kind == llm.NoSuchModel)
}

func (t *turn) leave(ctx context.Context, e *llm.Error) error {
	reason := fmt.Sprintf("%s: %s", t.current().Info().ID, e.Kind)
	if e.Kind == llm.Overloaded && t.canClimb() {
		return t.climb(ctx, reason)
	}
	t.onFallback = true // for this turn only
	return t.record(ctx, Event{Kind: KindSwitch, Model: t.agent.Fallback.Info().ID, Text: reason})
}

// route moves up after a step's calls, if the model asked to or keeps failing.
func (t *turn) route(ctx context.Context, calls []*ToolCall) error {
	reason := ""
	for _, call := range calls {
		switch {
		case call.Name == escalateName && !call.Failed:
			reason = "the model asked: " + call.Text()
		case !call.Failed:
			t.failedCalls = 0
		case !call.Denied: // a stronger model has no more permission
			t.failedCalls++
		}
	}
	if reason == "" && t.failedCalls >= failuresToClimb {
		reason = fmt.Sprintf("%d tool calls in a row failed", t.failedCalls)
	}
	if reason == "" {
		return nil
	}
	return t.climb(ctx, reason)
}

const escalateName = "escalate"

// escalateTool stays on offer at the top tier, since removing it would change
// the prefix that earlier thinking is bound to.
var escalateTool = sync.OnceValue(func() *Tool {
	type input struct {
		Reason string `json:"reason" jsonschema:"what makes this hard, in a few words"`
	}
	return readOnly(NewTool(escalateName,
		"Hand the conversation to a more capable model. Call it first when the request needs deep analysis, design or many dependent steps. Not for lookups.",
		func(ctx context.Context, in input) (string, error) {
			if t := CallFrom(ctx).turn; t == nil || !t.canClimb() {
				return "", errors.New("you are the most capable model here: go on yourself")
			}
			return in.Reason, nil
		}))
})
