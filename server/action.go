package server

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/permission"
	"github.com/ferrule/ferrule/server/api"
)

func checkActions(actions []api.Action) error {
	for i, a := range actions {
		switch {
		case a.Name == "" || indexOfAction(actions, a.Name) != i:
			return fmt.Errorf("action %q needs a name of its own", a.Name)
		case a.Browse != "" && indexOfAction(actions, a.Browse) < 0:
			return fmt.Errorf("action %s browses %q, which is not an action", a.Name, a.Browse)
		}
	}
	return nil
}

func indexOfAction(actions []api.Action, name string) int {
	return slices.IndexFunc(actions, func(a api.Action) bool { return a.Name == name })
}

// runAction calls an action's tool as p, with what they typed if it is a console.
func (s *Server) runAction(ctx context.Context, p ferrule.Principal, a *served, name, typed string) (*api.ActionResult, error) {
	i := indexOfAction(a.info.Actions, name)
	if i < 0 {
		return nil, refuse(api.NotFound, "agent %s has no action named %q", a.info.Name, name)
	}
	action := a.info.Actions[i]
	input, err := actionInput(action, typed)
	if err != nil {
		return nil, err
	}
	slot, err := s.slots.take(p.ID, a, s.limits)
	if err != nil {
		return nil, err
	}
	defer slot.done()
	ctx, cancel := until(ctx, s.work)
	defer cancel()

	tool, err := a.tool(ctx, p, action.Tool)
	if err != nil {
		return nil, refuse(api.ActionFailed, "%v", err)
	}
	var request permission.Request
	if tool.Access != nil {
		request = tool.Access(input)
	}
	request.Tool, request.Input, request.ReadOnly = tool.Name, input, tool.ReadOnly
	if !tool.ReadOnly {
		return nil, refuse(api.Forbidden, "an action can only read, and %s is not marked read-only", tool.Name)
	} else if v := a.agent.Policy.Check(request); v.Effect != permission.Allow {
		return nil, refuse(api.Forbidden, "%s", v.Reason)
	}

	out, err := tool.Invoke(ctx, ferrule.Call{Input: input, Principal: p, Policy: a.agent.Policy})
	s.log.InfoContext(ctx, "action ran", "user", p, "agent", a.info.Name, "action", name, "failed", err != nil)
	if err != nil {
		return nil, refuse(api.ActionFailed, "%v", err)
	}
	result := &api.ActionResult{Text: llm.TextOf(out.Blocks)}
	if out.Display != nil {
		display := *out.Display // the tool may return the same one again
		display.Describe()
		result.Display = &display
	}
	return result, nil
}

func actionInput(a api.Action, typed string) (json.RawMessage, error) {
	input := map[string]any{}
	if len(a.Input) > 0 {
		if err := json.Unmarshal(a.Input, &input); err != nil {
			return nil, fmt.Errorf("input of action %s: %w", a.Name, err)
		}
	}
	if typed != "" {
		if a.Edit == "" {
			return nil, refuse(api.BadRequest, "action %s takes no text", a.Name)
		}
		input[a.Edit] = typed
	}
	return json.Marshal(input)
}

func (a *served) tool(ctx context.Context, p ferrule.Principal, name string) (*ferrule.Tool, error) {
	named := func(t *ferrule.Tool) bool { return t.Name == name }
	if i := slices.IndexFunc(a.tools, named); i >= 0 {
		return a.tools[i], nil
	}
	var unreachable error
	for _, set := range a.agent.Toolsets {
		tools, err := set.Tools(ctx, p)
		if i := slices.IndexFunc(tools, named); i >= 0 {
			return tools[i], nil
		}
		unreachable = cmp.Or(unreachable, err)
	}
	return nil, cmp.Or(unreachable, fmt.Errorf("the agent has no tool named %s", name))
}
