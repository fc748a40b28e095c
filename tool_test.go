package ferrule_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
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

// slow returns a tool that takes a second.
func slow(name string, readOnly bool) *ferrule.Tool {
	tool := ferrule.NewTool(name, "", func(context.Context, struct{}) (string, error) {
		<-time.After(time.Second)
		return name, nil
	})
	tool.ReadOnly = readOnly
	return tool
}

func TestOnlyNeighbouringReadsRunTogether(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		script := llmtest.Script(calls("read", "read", "read", "write", "write", "read", "read"), llmtest.Say("ok"))
		result := mustRun(t, &ferrule.Agent{
			Model: script, Tools: []*ferrule.Tool{slow("read", true), slow("write", false)}, Policy: permission.Policy{Mode: permission.Bypass},
		}, "go")
		if got := llmtest.LastText(lastRequest(script)); result.Duration != 4*time.Second || got != "readreadreadwritewritereadread" {
			t.Errorf("took %s and gave %q", result.Duration, got)
		}
	})
}

func TestToolFailuresReachTheModel(t *testing.T) {
	failing := ferrule.NewTool("failing", "", func(_ context.Context, in word) (int, error) {
		if in.Word == "panic" {
			panic("oops")
		}
		return 0, errors.New("no such site")
	})
	script := llmtest.Script(llmtest.Reply{Calls: []llmtest.ToolCall{
		{Name: "failing"},
		{Name: "failing", Input: word{"panic"}},
		{Name: "failing", Input: map[string]int{"word": 1}},
		{Name: "ehco"},
		{Name: "echo"},
	}}, llmtest.Say("ok"))
	mustRun(t, &ferrule.Agent{Model: claude(t, script), Tools: []*ferrule.Tool{failing, echo()}, Policy: permission.Policy{Mode: permission.Bypass}}, "go")
	req := lastRequest(script)
	for i, want := range []string{"no such site", "panic: oops", "invalid input", `did you mean "echo"`, "(no output)"} {
		if got := req.Messages[len(req.Messages)-1].Blocks[i]; !strings.Contains(llm.TextOf(got.Content), want) || got.IsError != (i < 4) {
			t.Errorf("result %d is %+v, want %q", i, got, want)
		}
	}
}

func TestDeferredToolsCostNoContextAndKeepTheirRules(t *testing.T) {
	var runs atomic.Int32
	var tools []*ferrule.Tool
	for i := range 1000 {
		tool := echo()
		tool.Name, tool.Category, tool.Deferred = fmt.Sprint("list_thing_", i), "Things", true
		tools = append(tools, tool)
	}
	prefixes, writer := echo(), deploy(&runs)
	prefixes.Name, prefixes.Deferred, writer.Deferred = "ipam_list_prefixes", true, true
	script := llmtest.Script(
		llmtest.Call("ToolSearch", map[string]any{"query": "list a prefix", "max_results": 1}),
		llmtest.Call("CallTool", map[string]any{"name": "ipam_list_prefixes", "arguments": word{"found"}}),
		llmtest.Call("CallTool", map[string]any{"name": "deploy"}),
		llmtest.Say("ok"))
	result := mustRun(t, &ferrule.Agent{Model: claude(t, script), Tools: append(tools, prefixes, writer)}, "go")

	req := lastRequest(script)
	if got := toolNames(req); !slices.Equal(got, []string{"ToolSearch", "CallTool", "read_output"}) || !strings.Contains(req.Tools[0].Description, "Things (1000)") {
		t.Errorf("offered %v", req.Tools)
	}
	if c := result.Calls; !strings.HasPrefix(c[0].Text(), "ipam_list_prefixes:") || c[1].Name != "ipam_list_prefixes" || c[1].Text() != "found" || !c[2].Denied || runs.Load() != 0 {
		t.Errorf("%+v", c)
	}
}

type changingToolset struct{ tools []*ferrule.Tool }

func (c *changingToolset) Tools(context.Context, ferrule.Principal) ([]*ferrule.Tool, error) {
	if c.tools == nil {
		return nil, errors.New("the server is down")
	}
	return c.tools, nil
}

func TestToolsetChangesBetweenTurns(t *testing.T) {
	set, script := new(changingToolset), always(llmtest.Say("ok"))
	s := open(t, &ferrule.Agent{Model: claude(t, script), Toolsets: []ferrule.Toolset{set}}, nil)
	mustFail(t, s, ferrule.ErrStartup)
	set.tools = []*ferrule.Tool{echo()}
	mustRun(t, s, "one")
	set.tools = append(set.tools, slow("late", true))
	if mustRun(t, s, "two"); !slices.Contains(toolNames(lastRequest(script)), "late") {
		t.Error("the new tool was not offered")
	}
}

type closer struct{ closed bool }

func (c *closer) Close() error { c.closed = true; return nil }

func TestScopeLastsAsLongAsTheSession(t *testing.T) {
	var made []*closer
	job := ferrule.NewTool("job", "", func(ctx context.Context, _ struct{}) (bool, error) {
		return ferrule.Scoped(ferrule.CallFrom(ctx).Scope, closer{}, func() *closer {
			made = append(made, new(closer))
			return made[0]
		}).closed, nil
	})
	result := mustRun(t, &ferrule.Agent{
		Model: llmtest.Script(calls("job", "job"), llmtest.Say("ok")), Tools: []*ferrule.Tool{job}, Policy: permission.Policy{Mode: permission.Bypass},
	}, "go")
	if len(made) != 1 || !made[0].closed || result.Calls[1].Text() != "false" {
		t.Errorf("made %v, calls %+v", made, result.Calls)
	}
}
