package ferrule

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/permission"
)

// A toolbox is what one turn can call, and the system prompt that goes with it.
type toolbox struct {
	system   string
	given    []*Tool // the agent's own, which a subagent may inherit
	offered  []*Tool // in the prompt
	deferred []*Tool // found by search
	all      []*Tool // both
}

// loadTools gathers the agent's tools, less those that the policy removes, and
// adds the loop's own where they are needed.
func (t *turn) loadTools(ctx context.Context) error {
	given, err := t.givenTools(ctx)
	if err != nil {
		return err
	}
	policy := t.policy()
	visible := func(tools ...*Tool) []*Tool {
		return slices.DeleteFunc(tools, func(tool *Tool) bool { return policy.Hides(tool.Name) })
	}
	box := &toolbox{system: t.agent.System, given: visible(given...)}

	var guides []string
	for _, tool := range box.given {
		if tool.Deferred {
			box.deferred = append(box.deferred, tool)
		} else {
			box.offered = append(box.offered, tool)
		}
		if tool.Guide != "" && !slices.Contains(guides, tool.Guide) {
			guides = append(guides, tool.Guide)
		}
	}
	box.system = joinLines(box.system, joinLines(guides...))
	if t.agent.Format != nil {
		box.system = joinLines(box.system, "Your final answer must be only JSON that satisfies this schema:\n"+string(t.agent.Format))
	}

	var own []*Tool
	if len(box.deferred) > 0 {
		own = append(own, searchTool(box.deferred), deferredCallTool(box.deferred))
	}
	if len(t.agent.Subagents) > 0 {
		own = append(own, agentTool(t.agent.Subagents))
	}
	if len(box.given)+len(own) > 0 {
		own = append(own, readOutputTool())
	}
	if ladder, ok := t.model.(llm.Ladder); ok && len(ladder) > 1 {
		own = append(own, escalateTool())
	}
	// The tool outlives plan mode, so that approving a plan keeps the prefix.
	if t.parent == nil && (policy.Mode == permission.Plan || t.history.offers(exitPlanName)) {
		own = append(own, exitPlanTool())
	}
	box.offered = append(box.offered, visible(own...)...)

	box.all = slices.Concat(box.offered, box.deferred)
	t.toolbox = box
	return checkTools(box.all)
}

func (t *turn) givenTools(ctx context.Context) ([]*Tool, error) {
	if t.parent != nil && t.agent.Tools == nil && t.agent.Toolsets == nil {
		return slices.Clone(t.parent.toolbox.given), nil
	}
	found := make([][]*Tool, len(t.agent.Toolsets))
	var loading errgroup.Group
	for i, set := range t.agent.Toolsets {
		loading.Go(func() (err error) {
			defer recoverAs(&err)
			found[i], err = set.Tools(ctx, t.session.principal)
			return err
		})
	}
	err := loading.Wait()
	return slices.Concat(t.agent.Tools, slices.Concat(found...)), err
}

// resolve finds the tool for a call and checks the input. A call made through
// CallTool is rewritten as a direct one, so that rules, hooks and people see
// the real tool.
func (b *toolbox) resolve(call *ToolCall) (*Tool, error) {
	if call.Name == deferredCallName && len(b.deferred) > 0 {
		name, input, err := unwrapCall(call.Input)
		if err != nil {
			return nil, err
		}
		call.Name, call.Input = name, input
	}
	tool, err := findTool(b.all, call.Name)
	if err != nil {
		return nil, err
	}
	return tool, tool.checkInput(call.Input)
}

func (b *toolbox) epoch() *Epoch {
	epoch := &Epoch{System: b.system}
	for _, tool := range b.offered {
		epoch.Tools = append(epoch.Tools, tool.spec())
	}
	return epoch
}

func (h *history) offers(tool string) bool {
	return h.epoch != nil && slices.ContainsFunc(h.epoch.Tools, func(spec llm.ToolSpec) bool { return spec.Name == tool })
}

func sameEpoch(a, b *Epoch) bool {
	return b != nil && a.System == b.System && slices.EqualFunc(a.Tools, b.Tools, func(x, y llm.ToolSpec) bool {
		return x.Name == y.Name && x.Description == y.Description && sameJSON(x.Schema, y.Schema)
	})
}

// sameJSON allows for the spacing and escapes that a store changes.
func sameJSON(a, b json.RawMessage) bool {
	if bytes.Equal(a, b) {
		return true
	}
	x, errX := json.Marshal(a)
	y, errY := json.Marshal(b)
	return errX == nil && errY == nil && bytes.Equal(x, y)
}
