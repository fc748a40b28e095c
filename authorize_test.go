package ferrule_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm/llmtest"
	"github.com/ferrule/ferrule/permission"
)

func hook(event ferrule.HookEvent, out ferrule.HookOutput) ferrule.Hook {
	return ferrule.Hook{Event: event, Run: func(context.Context, *ferrule.HookInput) (ferrule.HookOutput, error) { return out, nil }}
}

func TestOrderOfChecks(t *testing.T) {
	guard := func(run func(context.Context) error) []ferrule.Hook {
		return []ferrule.Hook{{Event: ferrule.PreToolUse, Run: func(ctx context.Context, _ *ferrule.HookInput) (ferrule.HookOutput, error) {
			return ferrule.HookOutput{}, run(ctx)
		}}}
	}
	says := func(permissions ...ferrule.HookPermission) (hooks []ferrule.Hook) {
		for _, p := range permissions {
			hooks = append(hooks, hook(ferrule.PreToolUse, ferrule.HookOutput{Permission: p}))
		}
		return hooks
	}
	rule := permission.MustRules("deploy")
	bypass := permission.Policy{Mode: permission.Bypass}
	for name, c := range map[string]struct {
		policy permission.Policy
		hooks  []ferrule.Hook
		want   string
	}{
		"no rule":               {want: "asks"},
		"allow rule":            {permission.Policy{Allow: rule}, nil, "runs"},
		"hook allows":           {hooks: says(ferrule.HookAllow), want: "runs"},
		"hooks disagree":        {bypass, says(ferrule.HookAllow, ferrule.HookDeny), "denied"},
		"hook asks":             {bypass, says(ferrule.HookAsk), "asks"},
		"hook asks in dontAsk":  {permission.Policy{Mode: permission.DontAsk, Allow: rule}, says(ferrule.HookAsk), "denied"},
		"ask rule beats hook":   {permission.Policy{Ask: rule}, says(ferrule.HookAllow), "asks"},
		"deny rule beats hook":  {permission.Policy{Mode: permission.Bypass, Deny: permission.MustRules("deploy(word:prod)")}, says(ferrule.HookAllow), "denied"},
		"plan beats everything": {permission.Policy{Mode: permission.Plan, Allow: rule}, says(ferrule.HookAllow), "denied"},
		"guard fails":           {bypass, guard(func(context.Context) error { return errors.New("broken") }), "denied"},
		"guard panics":          {bypass, guard(func(context.Context) error { panic("broken") }), "denied"},
		"guard times out":       {bypass, guard(func(ctx context.Context) error { <-ctx.Done(); return nil }), "denied"},
		"request hook allows":   {hooks: []ferrule.Hook{hook(ferrule.PermissionRequest, ferrule.HookOutput{Permission: ferrule.HookAllow})}, want: "runs"},
		"rewritten into a deny": {
			permission.Policy{Mode: permission.Bypass, Deny: permission.MustRules("deploy(word:other)")},
			[]ferrule.Hook{hook(ferrule.PreToolUse, ferrule.HookOutput{UpdatedInput: []byte(`{"word":"other"}`)})}, "denied",
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var runs atomic.Int32
				got := "denied"
				result := mustRun(t, &ferrule.Agent{
					Model: llmtest.Script(llmtest.Call("deploy", word{"prod"}), llmtest.Say("ok")),
					Tools: []*ferrule.Tool{deploy(&runs)}, Policy: c.policy, Hooks: c.hooks,
					Approve: func(context.Context, *ferrule.Approval) (ferrule.Decision, error) {
						got = "asks"
						return ferrule.Decision{}, nil
					},
				}, "go")
				if runs.Load() > 0 {
					got = "runs"
				}
				if got != c.want || (len(result.Denials()) == 0) != (got == "runs") {
					t.Errorf("%s with %d denials, want %s", got, len(result.Denials()), c.want)
				}
			})
		})
	}
}

func TestApprovalsAreLoggedAndAlwaysHolds(t *testing.T) {
	var runs atomic.Int32
	script := llmtest.Script(calls("deploy"), calls("deploy"), llmtest.Say("ok"))
	s := open(t, &ferrule.Agent{Model: script, Tools: []*ferrule.Tool{deploy(&runs), echo()}, Policy: permission.Policy{Deny: permission.MustRules("echo")}},
		&ferrule.SessionOptions{
			Principal: ferrule.Principal{ID: "operator"},
			Approve: func(context.Context, *ferrule.Approval) (ferrule.Decision, error) {
				return ferrule.Decision{Allow: true, Always: true}, nil
			},
		})
	mustRun(t, s, "go")
	asks, answers := ofKind(transcript(t, s), ferrule.KindAsk), ofKind(transcript(t, s), ferrule.KindAnswer)
	if runs.Load() != 2 || len(asks) != 1 || answers[0].Text != asks[0].Approval.ID || answers[0].Decision.By != "operator" {
		t.Errorf("%d runs, asks %+v, answers %+v", runs.Load(), asks, answers)
	}
	if slices.Contains(toolNames(lastRequest(script)), "echo") {
		t.Error("a disallowed tool was offered")
	}
}

func TestOnlyAPersonAnswersAsk(t *testing.T) {
	review := ferrule.NewTool("review", "", func(ctx context.Context, _ struct{}) (bool, error) {
		d, err := ferrule.CallFrom(ctx).Ask(ctx, ferrule.Approval{Reason: "Apply?"})
		return d.Allow, err
	})
	allow := ferrule.HookOutput{Permission: ferrule.HookAllow}
	result := mustRun(t, &ferrule.Agent{
		Model: llmtest.Script(calls("review"), llmtest.Say("ok")), Tools: []*ferrule.Tool{review},
		Policy: permission.Policy{Mode: permission.Bypass, Allow: permission.MustRules("review")},
		Hooks:  []ferrule.Hook{hook(ferrule.PreToolUse, allow), hook(ferrule.PermissionRequest, allow)},
	}, "go")
	if result.Calls[0].Text() != "false" {
		t.Error("a review was approved with nobody to ask")
	}
}

func TestPlanModeActsOnlyAfterApproval(t *testing.T) {
	var runs atomic.Int32
	plan := llmtest.Call("ExitPlanMode", map[string]string{"plan": "1. Deploy."})
	decisions, dir := []bool{false, true}, t.TempDir()
	s := open(t, &ferrule.Agent{
		Model: claude(t, llmtest.Script(calls("deploy"), plan, calls("deploy"), plan, calls("deploy"), llmtest.Say("ok"), llmtest.Say("ok"))),
		Tools: []*ferrule.Tool{deploy(&runs)}, PlanDir: dir,
		Policy: permission.Policy{Mode: permission.Plan, Allow: permission.MustRules("deploy")},
		Approve: func(_ context.Context, a *ferrule.Approval) (ferrule.Decision, error) {
			allow := decisions[0] && a.Display.Markdown == "1. Deploy."
			decisions = decisions[1:]
			return ferrule.Decision{Allow: allow}, nil
		},
	}, nil)
	if result := mustRun(t, s, "go"); len(result.Denials()) != 2 || runs.Load() != 1 || s.Mode() != permission.Default {
		t.Errorf("%d denials and %d runs, in mode %s", len(result.Denials()), runs.Load(), s.Mode())
	}
	files, _ := filepath.Glob(filepath.Join(dir, "*.md"))
	if saved, err := os.ReadFile(files[0]); string(saved) != "1. Deploy." {
		t.Errorf("saved %q, %v", saved, err)
	}
	if mustRun(t, s, "thanks"); len(ofKind(transcript(t, s), ferrule.KindEpoch)) != 1 {
		t.Error("leaving plan mode lost the prefix")
	}
}

func TestEveryHookFiresInOrder(t *testing.T) {
	var (
		mu    sync.Mutex
		fired []ferrule.HookEvent
		hooks []ferrule.Hook
	)
	want := []ferrule.HookEvent{
		ferrule.SessionStart, ferrule.UserPromptSubmit,
		ferrule.PreToolUse, ferrule.PermissionRequest, ferrule.Notification, ferrule.TaskCompleted, ferrule.PostToolUseFailure,
		ferrule.PreToolUse, ferrule.SubagentStart, ferrule.SubagentStop, ferrule.PostToolUse,
		ferrule.Stop, ferrule.PreCompact, ferrule.SessionStart, ferrule.SessionEnd,
	}
	for _, event := range slices.Compact(slices.Sorted(slices.Values(want))) {
		hooks = append(hooks, ferrule.Hook{Event: event, Run: func(_ context.Context, in *ferrule.HookInput) (ferrule.HookOutput, error) {
			mu.Lock()
			defer mu.Unlock()
			fired = append(fired, in.Event)
			return ferrule.HookOutput{}, nil
		}})
	}
	task := ferrule.NewTool("task", "", func(ctx context.Context, _ struct{}) (string, error) {
		ferrule.CallFrom(ctx).RunHooks(ctx, ferrule.HookInput{Event: ferrule.TaskCompleted})
		return "", errors.New("failed")
	})
	s := open(t, &ferrule.Agent{
		Model: llmtest.Script(calls("task"), delegate("helper", false), llmtest.Say("report"), llmtest.Say("ok"), llmtest.Say("summary")),
		Tools: []*ferrule.Tool{task}, Subagents: []*ferrule.Agent{{Name: "helper"}}, Hooks: hooks,
		Approve: func(context.Context, *ferrule.Approval) (ferrule.Decision, error) {
			return ferrule.Decision{Allow: true}, nil
		},
	}, nil)
	mustRun(t, s, "go")
	if _, err := s.Compact(t.Context(), ""); errors.Join(err, s.Close()) != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, fired); diff != "" {
		t.Error(diff)
	}
}

func TestHooksShapeTheTurn(t *testing.T) {
	masked := "[masked]"
	onlyEcho := hook(ferrule.PostToolUse, ferrule.HookOutput{UpdatedOutput: &masked, Context: "mind the gap"})
	onlyEcho.Matcher = "other|echo"
	never := hook(ferrule.PreToolUse, ferrule.HookOutput{Block: true})
	never.Matcher = "^ech$"
	once := ferrule.Hook{Event: ferrule.Stop, Run: func(_ context.Context, in *ferrule.HookInput) (ferrule.HookOutput, error) {
		return ferrule.HookOutput{Block: !in.StopHookActive, Reason: "run the tests"}, nil
	}}
	script := llmtest.Script(llmtest.Call("echo", word{"secret"}), llmtest.Say("Done."), llmtest.Say("Tested."))
	result := mustRun(t, &ferrule.Agent{Model: claude(t, script), Tools: []*ferrule.Tool{echo()}, Hooks: []ferrule.Hook{
		onlyEcho, never, once, hook(ferrule.UserPromptSubmit, ferrule.HookOutput{Context: "it is Monday"}),
	}}, "go")
	got := said(lastRequest(script))
	for _, want := range []string{"it is Monday", "[masked]", "mind the gap", "run the tests"} {
		if !strings.Contains(got, want) || strings.Contains(got, "secret") || result.Text != "Tested." {
			t.Errorf("looking for %q in %q", want, got)
		}
	}

	for _, h := range []ferrule.Hook{
		hook(ferrule.UserPromptSubmit, ferrule.HookOutput{Block: true}),
		hook(ferrule.Stop, ferrule.HookOutput{Block: true}),
		hook(ferrule.SessionStart, ferrule.HookOutput{Stop: true}),
	} {
		mustFail(t, &ferrule.Agent{Model: always(llmtest.Say("ok")), Hooks: []ferrule.Hook{h}}, ferrule.ErrBlocked)
	}
	mustFail(t, &ferrule.Agent{Model: script, Hooks: []ferrule.Hook{hook("PreTooluse", ferrule.HookOutput{})}}, ferrule.ErrStartup)
}
