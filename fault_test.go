package ferrule_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/anthropic"
	"github.com/ferrule/ferrule/llm/llmtest"
	"github.com/ferrule/ferrule/permission"
)

// timeline runs a turn and returns when each kind of event first came.
func timeline(t *testing.T, agent *ferrule.Agent) (map[ferrule.Kind]time.Duration, *ferrule.Result) {
	t.Helper()
	began, first := time.Now(), map[ferrule.Kind]time.Duration{}
	var result *ferrule.Result
	for e := range open(t, agent, nil).Send(t.Context(), llm.Text("go")) {
		if _, seen := first[e.Kind]; !seen {
			first[e.Kind] = time.Since(began)
		}
		result = e.Result
	}
	return first, result
}

func TestStalledStreamIsReportedAndRetried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		first, result := timeline(t, &ferrule.Agent{Model: llmtest.Script(llmtest.Reply{Text: "Half", Stall: true}, llmtest.Say("Whole."))})
		if first[ferrule.KindNotice] != 15*time.Second || first[ferrule.KindRetry] != 30*time.Second || result.Text != "Whole." {
			t.Errorf("%v, %+v", first, result)
		}
	})
}

func TestSlowStreamIsNotAStall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := llmtest.Reply{Text: "a b c d e f", Pace: 10 * time.Second}
		if first, result := timeline(t, &ferrule.Agent{Model: llmtest.Script(slow)}); result.Text != slow.Text || first[ferrule.KindNotice] != 0 {
			t.Errorf("%v, %+v", first, result)
		}
	})
}

func TestLongRetryAfterIsWaitedOutWithinTheDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limited := llmtest.Reply{Err: &llm.Error{Kind: llm.RateLimited, RetryAfter: 5 * time.Minute}}
		first, result := timeline(t, &ferrule.Agent{Model: llmtest.Script(limited, llmtest.Say("ok"))})
		if at, shown := first[ferrule.KindRetry]; !shown || at != 0 || first[ferrule.KindDone] != 5*time.Minute || result.Failure != "" {
			t.Errorf("%v, %+v", first, result)
		}
		first, result = timeline(t, &ferrule.Agent{Model: llmtest.Script(limited), Limits: ferrule.Limits{Time: time.Minute}})
		if first[ferrule.KindDone] != 0 || result.Failure != ferrule.ErrProvider || !strings.Contains(result.Error, "5m0s") {
			t.Errorf("%v, %+v", first, result)
		}
	})
}

func TestEachFailureHasItsType(t *testing.T) {
	const nowhere = "http://127.0.0.1:0"
	expensive := calls("echo")
	expensive.Usage = &llm.Usage{Output: 1_000_000}
	unpriced := always(llmtest.Say("ok"))
	unpriced.About.ID = "unpriced"
	for name, c := range map[string]struct {
		agent    ferrule.Agent
		want     ferrule.Failure
		mentions string
	}{
		"no model":       {ferrule.Agent{}, ferrule.ErrStartup, "no model"},
		"no key":         {ferrule.Agent{Model: &anthropic.Model{Name: "sonnet", BaseURL: nowhere}}, ferrule.ErrStartup, "ANTHROPIC_API_KEY"},
		"retired":        {ferrule.Agent{Model: &anthropic.Model{Name: "claude-3-5-sonnet-latest", APIKey: "dummy", BaseURL: nowhere}}, ferrule.ErrStartup, llm.Sonnet},
		"unpriced limit": {ferrule.Agent{Model: unpriced, Limits: ferrule.Limits{Cost: 1}}, ferrule.ErrStartup, "price"},
		"turns":          {ferrule.Agent{Model: always(calls("echo")), Limits: ferrule.Limits{Turns: 3}}, ferrule.ErrTurnLimit, "3"},
		"budget":         {ferrule.Agent{Model: always(expensive), Limits: ferrule.Limits{Cost: 7}}, ferrule.ErrBudget, "$10.0000 of $7"},
		"time":           {ferrule.Agent{Model: always(llmtest.Reply{Stall: true}), Limits: ferrule.Limits{Time: time.Second}}, ferrule.ErrTimeout, "1s"},
		"overloaded":     {ferrule.Agent{Model: always(llmtest.Reply{Err: &llm.Error{Kind: llm.Overloaded}})}, ferrule.ErrProvider, "overloaded"},
		"refusal":        {ferrule.Agent{Model: always(llmtest.Reply{Stop: llm.StopRefusal, Detail: "cyber"})}, ferrule.ErrRefusal, "cyber"},
		"cut answer":     {ferrule.Agent{Model: always(llmtest.Reply{Text: "It is", Stop: llm.StopMaxTokens})}, ferrule.ErrOutput, "cut off"},
		"endless pause":  {ferrule.Agent{Model: always(llmtest.Reply{Stop: llm.StopPause})}, ferrule.ErrProvider, "paused"},
		"broken schema":  {ferrule.Agent{Model: always(llmtest.Reply{Calls: calls("echo").Calls, Stop: llm.StopBadSchema})}, ferrule.ErrOutput, "schema"},
		"unknown stop":   {ferrule.Agent{Model: always(llmtest.Reply{Text: "x", Stop: "novel"})}, ferrule.ErrProvider, "novel"},
		"huge prompt":    {ferrule.Agent{Model: always(llmtest.Reply{Err: &llm.Error{Kind: llm.TooLong}})}, ferrule.ErrProvider, "context window"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c.agent.Tools = []*ferrule.Tool{echo()}
				if result := mustFail(t, &c.agent, c.want); !strings.Contains(result.Error, c.mentions) {
					t.Errorf("%q does not mention %q", result.Error, c.mentions)
				}
			})
		})
	}
}

func TestRefusedTextIsDiscarded(t *testing.T) {
	script := llmtest.Script(llmtest.Reply{Text: "Step one", Stop: llm.StopRefusal, Detail: "cyber"}, llmtest.Say("ok"))
	s := open(t, &ferrule.Agent{Model: claude(t, script)}, nil)
	if result := mustFail(t, s, ferrule.ErrRefusal); result.Text != "" || result.Cost == 0 {
		t.Errorf("%+v", result)
	}
	if mustRun(t, s, "something else"); strings.Contains(said(lastRequest(script)), "Step one") {
		t.Error("the refused reply was replayed")
	}
}

func TestCutToolCallsNeverRunAndStopAfterThree(t *testing.T) {
	var runs atomic.Int32
	cut := llmtest.Call("deploy", word{"a long argument"})
	cut.Stop = llm.StopMaxTokens
	script := always(cut)
	mustFail(t, &ferrule.Agent{
		Model: claude(t, script), Tools: []*ferrule.Tool{deploy(&runs)}, Policy: permission.Policy{Mode: permission.Bypass},
	}, ferrule.ErrOutput)
	if runs.Load() != 0 || len(script.Requests()) != 3 {
		t.Errorf("%d runs in %d requests", runs.Load(), len(script.Requests()))
	}
}

func TestStructuredOutput(t *testing.T) {
	type answer struct {
		Sites []string `json:"sites"`
		Count uint8    `json:"count"`
	}
	script := llmtest.Script(llmtest.Say("Two."), llmtest.Say(`{"sites":["a"],"count":300}`), llmtest.Say("```json\n{\"sites\":[\"a\",\"b\"],\"count\":2}\n```"))
	got, _, err := ferrule.RunAs[answer](t.Context(), &ferrule.Agent{Model: claude(t, script)}, "count")
	if err != nil || got.Count != 2 || len(got.Sites) != 2 || lastRequest(script).Format == nil {
		t.Errorf("%+v, %v", got, err)
	}
	_, result, err := ferrule.RunAs[answer](t.Context(), &ferrule.Agent{Model: always(llmtest.Say("Two."))}, "count")
	if !errors.Is(err, ferrule.ErrOutput) || result.Output != nil {
		t.Errorf("output never produced: %v", err)
	}
}

func TestLongOutputCanBePagedToItsEnd(t *testing.T) {
	whole := strings.Repeat("aé€", 5<<20/6) + "THE END"
	dump := ferrule.NewTool("dump", "", func(context.Context, struct{}) (string, error) { return whole, nil })
	dump.ReadOnly = true
	footer := regexp.MustCompile(`\n\[Bytes \d+ to \d+ of (\d+)(?:: the end\.|.* id "(\w+)" and offset (\d+)\.)\]$`)
	var read strings.Builder
	model := &llmtest.Model{About: llm.Info{ID: "boundless"}, Respond: func(req *llm.Request) llmtest.Reply {
		text := llmtest.LastText(req)
		m := footer.FindStringSubmatch(text[max(0, len(text)-200):])
		if m == nil {
			return calls("dump")
		}
		if read.WriteString(strings.TrimSuffix(text, m[0])); len(text) > 101_000 || m[1] != fmt.Sprint(len(whole)) {
			t.Errorf("a page of %d bytes ends %q", len(text), m[0])
		}
		if m[2] == "" {
			return llmtest.Say("Read.")
		}
		var offset int
		_, _ = fmt.Sscan(m[3], &offset)
		return llmtest.Call("read_output", map[string]any{"id": m[2], "offset": offset})
	}}
	if mustRun(t, &ferrule.Agent{Model: model, Tools: []*ferrule.Tool{dump}}, "read"); read.String() != whole {
		t.Errorf("read %d bytes of %d", read.Len(), len(whole))
	}
}

func TestCompaction(t *testing.T) {
	large := llmtest.Say("First answer.")
	large.Usage = &llm.Usage{Input: 900_000}
	for name, replies := range map[string][]llmtest.Reply{
		"near the window": {large},
		"window exceeded": {llmtest.Say("First answer."), {Text: "Sec", Stop: llm.StopContextFull}},
		"prompt too long": {llmtest.Say("First answer."), {Err: &llm.Error{Kind: llm.TooLong}}, {Err: &llm.Error{Kind: llm.TooLong}}},
	} {
		t.Run(name, func(t *testing.T) {
			script := llmtest.Script(append(replies, llmtest.Say("THE SUMMARY"), llmtest.Say("Second answer."))...)
			s := open(t, &ferrule.Agent{Model: claude(t, script)}, nil)
			mustRun(t, s, "first question")
			result := mustRun(t, s, "second question")
			got := said(lastRequest(script))
			if result.Text != "Second answer." || strings.Contains(got, "First answer") || !strings.Contains(got, "THE SUMMARY") || !strings.Contains(got, "second question") {
				t.Errorf("%q after seeing %q", result.Text, got)
			}
		})
	}
}

func TestToolThatIgnoresItsContextIsAbandoned(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		defer close(release)
		stuck := ferrule.NewTool("stuck", "", func(context.Context, struct{}) (string, error) { <-release; return "", nil })
		result := mustFail(t, &ferrule.Agent{
			Model: always(calls("stuck")), Tools: []*ferrule.Tool{stuck},
			Policy: permission.Policy{Mode: permission.Bypass}, Limits: ferrule.Limits{Time: time.Second},
		}, ferrule.ErrTimeout)
		if !strings.Contains(result.Calls[0].Text(), "outcome is unknown") {
			t.Error(result.Calls[0].Text())
		}
	})
}
