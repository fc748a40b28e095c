package ferrule_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/llmtest"
	"github.com/ferrule/ferrule/permission"
)

func delegate(name string, background bool) llmtest.Reply {
	return llmtest.Call("Agent", map[string]any{"description": "a task", "prompt": "do it", "subagent_type": name, "run_in_background": background})
}

func TestSubagentsRunInParallelUpToTheLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var five llmtest.Reply
		for range 5 {
			five.Calls = append(five.Calls, delegate("helper", false).Calls...)
		}
		parent, child := llmtest.Script(five, llmtest.Say("ok")), always(llmtest.Reply{Text: "report", Pace: time.Second})
		result := mustRun(t, &ferrule.Agent{
			Model: parent, Subagents: []*ferrule.Agent{{Name: "helper", Model: child}}, Limits: ferrule.Limits{Subagents: 2},
		}, "the parent's secret")
		if result.Duration != 3*time.Second || llmtest.LastText(lastRequest(parent)) != strings.Repeat("report", 5) || said(lastRequest(child)) != "do it\n" {
			t.Errorf("took %s; the parent saw %q and the child %q", result.Duration, said(lastRequest(parent)), said(lastRequest(child)))
		}
	})
}

func TestSubagentsNeverHaveWiderPermissions(t *testing.T) {
	wide := permission.Policy{Mode: permission.Bypass, Allow: permission.MustRules("deploy")}
	for name, c := range map[string]struct {
		parent, child permission.Policy
		runs          int32
	}{
		"inherits":        {wide, permission.Policy{}, 1},
		"cannot widen":    {permission.Policy{}, wide, 0},
		"can narrow":      {wide, permission.Policy{Mode: permission.Plan}, 0},
		"can deny a tool": {wide, permission.Policy{Deny: permission.MustRules("deploy")}, 0},
	} {
		var runs atomic.Int32
		mustRun(t, &ferrule.Agent{
			Model: claude(t, llmtest.Script(delegate("helper", false), calls("deploy"), llmtest.Say("report"), llmtest.Say("ok"))),
			Tools: []*ferrule.Tool{deploy(&runs)}, Policy: c.parent, Subagents: []*ferrule.Agent{{Name: "helper", Policy: c.child}},
		}, "go")
		if runs.Load() != c.runs {
			t.Errorf("%s: %d runs", name, runs.Load())
		}
	}
}

func TestSubagentsSpendTheParentsBudget(t *testing.T) {
	dollar := calls("echo")
	dollar.Usage = &llm.Usage{Input: 1_000_000}
	result := mustFail(t, &ferrule.Agent{
		Model: always(delegate("helper", false)), Tools: []*ferrule.Tool{echo()},
		Subagents: []*ferrule.Agent{{Name: "helper", Model: always(dollar)}}, Limits: ferrule.Limits{Cost: 2.5},
	}, ferrule.ErrBudget)
	if result.Cost < 3 || result.Cost > 3.1 {
		t.Errorf("spent %v", result.Cost)
	}
}

func TestTheTurnWaitsForABackgroundSubagent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		parent := llmtest.Script(delegate("helper", true), llmtest.Say("Waiting."), llmtest.Say("All done."))
		child := llmtest.Script(llmtest.Reply{Text: "draft", Pace: time.Second}, llmtest.Say("final report"))
		result := mustRun(t, &ferrule.Agent{
			Model: parent, Subagents: []*ferrule.Agent{{Name: "helper", Model: child}},
			Hooks: []ferrule.Hook{{Event: ferrule.TeammateIdle, Run: func(_ context.Context, in *ferrule.HookInput) (ferrule.HookOutput, error) {
				return ferrule.HookOutput{Block: in.LastMessage == "draft" && in.TeammateName == "helper"}, nil
			}}},
		}, "go")
		if result.Text != "All done." || !strings.Contains(llmtest.LastText(lastRequest(parent)), "final report") {
			t.Errorf("%q after %q", result.Text, said(lastRequest(parent)))
		}
	})
}
