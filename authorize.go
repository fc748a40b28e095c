package ferrule

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/ferrule/ferrule/permission"
)

// policy returns the rules for this turn's calls: the session's, with the deny
// and ask rules of each subagent on the way down.
func (t *turn) policy() permission.Policy {
	if t.parent == nil {
		return t.session.policy()
	}
	p, own := t.parent.policy(), t.agent.Policy
	p.Deny, p.Ask = slices.Concat(p.Deny, own.Deny), slices.Concat(p.Ask, own.Ask)
	if own.Mode != "" && strictness(own.Mode) > strictness(p.Mode) {
		p.Mode = own.Mode
	}
	return p
}

func strictness(m permission.Mode) int {
	order := []permission.Mode{permission.Bypass, permission.AcceptEdits, permission.Default, permission.DontAsk, permission.Plan}
	return slices.Index(order, cmp.Or(m, permission.Default))
}

// verdict checks a request at every level, because no order of modes is strict
// in all things: plan mode asks where dontAsk denies.
func (t *turn) verdict(r permission.Request) permission.Verdict {
	v := t.policy().Check(r)
	if t.parent == nil || v.Effect == permission.Deny {
		return v
	}
	if above := t.parent.verdict(r); above.Effect == permission.Deny || v.Effect == permission.Allow {
		return above
	}
	return v
}

// authorize takes a call through hooks, rules, the mode and the person, in that
// order. It may replace the call's input. The error says why the call may not
// run, and hint is what the hooks want the model to know.
func (t *turn) authorize(ctx context.Context, tool *Tool, call *ToolCall) (hint string, err error) {
	pre := t.runHooks(ctx, t.toolHookInput(PreToolUse, tool, call))
	switch {
	case pre.Block, pre.Stop, pre.Permission == HookDeny:
		return pre.Context, errors.New(cmp.Or(pre.Reason, "a hook denied it"))
	case pre.UpdatedInput != nil:
		if err := tool.checkInput(pre.UpdatedInput); err != nil {
			return pre.Context, err
		}
		call.Input = pre.UpdatedInput
	}

	request := tool.request(call.Input)
	request.PreApproved = pre.Permission == HookAllow
	verdict := t.verdict(request)
	if verdict.Effect == permission.Allow && pre.Permission == HookAsk {
		verdict = permission.Verdict{Effect: permission.Ask, Reason: cmp.Or(pre.Reason, "a hook asks for approval")}
		if t.policy().Mode == permission.DontAsk {
			verdict.Effect = permission.Deny
		}
	}
	switch verdict.Effect {
	case permission.Allow:
		return pre.Context, nil
	case permission.Ask:
		return pre.Context, t.seekApproval(ctx, tool, call, verdict)
	default:
		return pre.Context, errors.New(verdict.Reason)
	}
}

func (t *turn) seekApproval(ctx context.Context, tool *Tool, call *ToolCall, verdict permission.Verdict) error {
	var d Decision
	switch hook := t.runHooks(ctx, t.toolHookInput(PermissionRequest, tool, call)); {
	case hook.Block, hook.Stop, hook.Permission == HookDeny:
		d.Message = cmp.Or(hook.Reason, "a hook denied it")
	case hook.Permission == HookAllow:
		d = Decision{Allow: true, Input: hook.UpdatedInput}
	case t.session.approve == nil:
		d.Message = verdict.Reason + ", and there is nobody to ask"
	default:
		var err error
		d, err = t.ask(ctx, &Approval{
			ID: newID(), SessionID: t.session.id, CallID: call.ID, Tool: tool.Name, Input: call.Input,
			Reason: verdict.Reason, Suggest: verdict.Suggest,
		})
		if err != nil {
			return err
		}
	}
	if !d.Allow {
		return errors.New(cmp.Or(d.Message, "the user declined it"))
	}
	if d.Input != nil {
		if err := tool.checkInput(d.Input); err != nil {
			return err
		}
		call.Input = d.Input
	}
	// The input, the mode or the files may have changed during the wait.
	if v := t.verdict(tool.request(call.Input)); v.Effect == permission.Deny {
		return errors.New(v.Reason)
	}
	return nil
}
