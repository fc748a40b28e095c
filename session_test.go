package ferrule_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/llmtest"
	"github.com/ferrule/ferrule/permission"
)

func TestRequestsExtendEachOtherAcrossResumes(t *testing.T) {
	script := &llmtest.Model{Respond: func(req *llm.Request) llmtest.Reply {
		if strings.HasPrefix(llmtest.LastText(req), "question") {
			wide := llmtest.Reply{Thinking: "Let me <look> & see."}
			for i := range 25 { // more blocks than one cache marker looks back over
				wide.Calls = append(wide.Calls, llmtest.ToolCall{Name: "echo", Input: word{fmt.Sprint("<", i, ">")}})
			}
			return wide
		}
		return llmtest.Say("Done.")
	}}
	agent := &ferrule.Agent{
		Model: claude(t, script), System: strings.Repeat("Be exact. ", 1500), Tools: []*ferrule.Tool{echo()}, Store: newStore(t),
	}
	s := open(t, agent, nil)
	var later llm.Usage
	for i := range 10 {
		s = open(t, agent, &ferrule.SessionOptions{Resume: s.ID()})
		result := mustRun(t, s, fmt.Sprint("question ", i))
		if result.Text != "Done." || result.Turns != 2 || len(result.Calls) != 25 || result.Cost <= 0 {
			t.Fatalf("turn %d: %+v", i, result)
		}
		if i > 0 {
			later = later.Add(result.Usage)
		}
	}

	requests := script.Requests()
	for i, next := range requests[1:] {
		cut := *next
		cut.Messages = next.Messages[:len(requests[i].Messages)]
		if diff := cmp.Diff(requests[i], &cut); diff != "" {
			t.Fatalf("request %d does not extend the one before:\n%s", i+1, diff)
		}
	}
	if epochs := ofKind(transcript(t, s), ferrule.KindEpoch); len(epochs) != 1 {
		t.Errorf("%d epochs, want 1", len(epochs))
	}
	if rate := later.CacheHitRate(); rate < 0.9 {
		t.Errorf("simulated cache reads after the first turn: %.1f%%, want 90%%", 100*rate)
	}
	t.Logf("simulated cache reads after the first turn: %.1f%%", 100*later.CacheHitRate())
}

func TestResumeAfterTheAgentChangedStartsAnEpoch(t *testing.T) {
	script := llmtest.Script(llmtest.Call("echo", word{"kiwi"}), llmtest.Say("One."), llmtest.Say("Two."))
	agent := ferrule.Agent{Model: claude(t, script), System: "Old.", Tools: []*ferrule.Tool{echo()}, Store: newStore(t)}
	first := mustRun(t, &agent, "hello")

	agent.System = "New."
	mustRun(t, open(t, &agent, &ferrule.SessionOptions{Resume: first.SessionID}), "again")
	if req := lastRequest(script); req.System != "New." || !strings.Contains(said(req), "kiwi") {
		t.Errorf("system %q, history %q", req.System, said(req))
	}
}

// dyingStore fails for good after so many appends, as a killed process would.
type dyingStore struct {
	ferrule.Store
	left int
}

func (d *dyingStore) Append(ctx context.Context, session string, after int64, e ...ferrule.Event) error {
	if d.left--; d.left < 0 {
		return errors.New("killed")
	}
	return d.Store.Append(ctx, session, after, e...)
}

func TestDeathAtEveryWriteLosesNothingAndRepeatsNothing(t *testing.T) {
	store := newStore(t)
	for _, resumeWith := range [][]llm.Block{nil, {llm.Text("and now?")}} {
		for writes := 2; writes <= 8; writes++ {
			var runs atomic.Int32
			script := &llmtest.Model{Respond: func(req *llm.Request) llmtest.Reply {
				if llmtest.LastText(req) == "ship it" {
					return calls("deploy", "deploy")
				}
				return llmtest.Say("Done.")
			}}
			agent := ferrule.Agent{
				Model: claude(t, script), Tools: []*ferrule.Tool{deploy(&runs)}, Policy: permission.Policy{Mode: permission.Bypass},
				Store: &dyingStore{store, writes},
			}
			s := open(t, &agent, nil)
			seen, err := send(t.Context(), s, llm.Text("ship it"))
			if !errors.Is(err, ferrule.ErrSession) {
				t.Fatalf("after %d writes: got %v, want a session error", writes, err)
			}

			agent.Store = store
			s = open(t, &agent, &ferrule.SessionOptions{Resume: s.ID()})
			stored := transcript(t, s)
			for _, e := range seen {
				if e.Seq > 0 && (int(e.Seq) > len(stored) || stored[e.Seq-1].Kind != e.Kind) {
					t.Errorf("after %d writes: %s was acknowledged and lost", writes, e.Kind)
				}
			}
			if answered := len(ofKind(stored, ferrule.KindReply)) == 2; answered && resumeWith == nil {
				continue
			}
			if _, err := send(t.Context(), s, resumeWith...); err != nil {
				t.Fatalf("after %d writes: %v", writes, err)
			}
			if starts := len(ofKind(transcript(t, s), ferrule.KindToolStart)); int(runs.Load()) != starts || starts > 2 || resumeWith == nil && starts != 2 {
				t.Errorf("after %d writes: %d runs for %d recorded starts", writes, runs.Load(), starts)
			}
			inDoubt := len(ofKind(stored, ferrule.KindToolStart)) > len(ofKind(stored, ferrule.KindToolEnd))
			if told := strings.Contains(said(lastRequest(script)), "outcome is unknown"); told != inDoubt {
				t.Errorf("after %d writes: told of an unknown outcome: %v, want %v", writes, told, inDoubt)
			}
		}
	}
}

func TestSessionsBelongToTheirOwner(t *testing.T) {
	owner := ferrule.Principal{ID: "a", Credentials: map[string]string{"netbox": "planted-secret"}}
	table := ferrule.NewTool("table", "", func(ctx context.Context, _ struct{}) (ferrule.Output, error) {
		d := &ferrule.Table{Columns: []string{"n"}}
		for i := range 2500 {
			d.Rows, d.Links = append(d.Rows, []any{i}), append(d.Links, []string{fmt.Sprint("/", i)})
		}
		out := ferrule.TextOutput(fmt.Sprint("2500 rows for ", ferrule.CallFrom(ctx).Principal))
		out.Display = &ferrule.Display{Table: d}
		return out, nil
	})
	table.ReadOnly = true
	agent := &ferrule.Agent{Model: llmtest.Script(calls("table"), llmtest.Say("There.")), Tools: []*ferrule.Tool{table}, Store: newStore(t)}
	s := open(t, agent, &ferrule.SessionOptions{Principal: owner})
	shown := mustRun(t, s, "show").Displays()[0]

	if logged := ofKind(transcript(t, s), ferrule.KindToolEnd)[0].Call; logged.Display.Table != nil || logged.Display.Rows != 2500 || logged.Text() != "2500 rows for a" {
		t.Errorf("the log holds %+v and %q", logged.Display, logged.Text())
	}
	fork := open(t, agent, &ferrule.SessionOptions{Resume: s.ID(), Fork: true, Principal: owner})
	for _, c := range []struct{ offset, limit, want int }{{0, 0, 2500}, {995, 10, 10}, {1000, 1000, 1000}, {2400, 500, 100}, {9000, 5, 0}} {
		d, err := ferrule.ReadDisplay(t.Context(), agent.Store, owner, fork.ID(), shown.ID, c.offset, c.limit)
		if err != nil || len(d.Table.Rows) != c.want {
			t.Fatalf("%+v: %v", c, err)
		}
		for i, row := range d.Table.Rows {
			if want := fmt.Sprint(c.offset + i); fmt.Sprint(row[0]) != want || d.Table.Links[i][0] != "/"+want {
				t.Fatalf("%+v: row %d is %v", c, i, row)
			}
		}
	}

	other := ferrule.Principal{ID: "b"}
	_, displayErr := ferrule.ReadDisplay(t.Context(), agent.Store, other, s.ID(), shown.ID, 0, 0)
	_, resumeErr := agent.Open(t.Context(), &ferrule.SessionOptions{Resume: s.ID(), Principal: other})
	_, forkErr := agent.Open(t.Context(), &ferrule.SessionOptions{Resume: s.ID(), Fork: true, Principal: other})
	for _, err := range []error{displayErr, resumeErr, forkErr} {
		if !errors.Is(err, ferrule.ErrNotFound) {
			t.Errorf("another principal got %v", err)
		}
	}
}

func TestForkResetAndRewind(t *testing.T) {
	script := always(llmtest.Say("ok"))
	agent := &ferrule.Agent{Model: claude(t, script), Store: newStore(t)}
	expect := func(s *ferrule.Session, prompt, want string) {
		t.Helper()
		mustRun(t, s, prompt)
		if got := strings.Join(strings.Fields(said(lastRequest(script))), " "); got != want {
			t.Errorf("the model saw %q, want %q", got, want)
		}
	}
	s := open(t, agent, nil)
	expect(s, "a", "a")
	expect(open(t, agent, &ferrule.SessionOptions{Resume: s.ID(), Fork: true}), "b", "a ok b")
	expect(s, "c", "a ok c")

	if err := s.Rewind(t.Context(), ofKind(transcript(t, s), ferrule.KindPrompt)[1].Seq); err != nil {
		t.Fatal(err)
	}
	expect(s, "d", "a ok d")
	expect(open(t, agent, &ferrule.SessionOptions{Resume: s.ID()}), "e", "a ok d ok e")
	expect(s, "f", "a ok d ok e ok f")

	if err := s.Reset(t.Context()); err != nil {
		t.Fatal(err)
	}
	expect(s, "g", "g")
	if prompts := ofKind(transcript(t, s), ferrule.KindPrompt); len(prompts) != 5 {
		t.Errorf("the transcript has %d prompts, want a, d, e, f and g", len(prompts))
	}
}

func TestOneTurnAtATime(t *testing.T) {
	agent := &ferrule.Agent{Model: always(llmtest.Say("ok")), Store: newStore(t)}
	s := open(t, agent, nil)
	twin := open(t, agent, &ferrule.SessionOptions{Resume: s.ID()})
	for e, err := range s.Send(t.Context(), llm.Text("first")) {
		if err != nil {
			t.Fatal(err)
		}
		for _, session := range []*ferrule.Session{s, twin} {
			if _, err := session.Run(t.Context(), "second"); errors.Is(err, ferrule.ErrBusy) == (e.Kind == ferrule.KindDone) {
				t.Errorf("at %s: %v", e.Kind, err)
			}
		}
	}
}

func TestSteerAndInterrupt(t *testing.T) {
	script := llmtest.Script(
		calls("echo"), llmtest.Say("Red."), llmtest.Say("Green."),
		llmtest.Reply{Text: "Half an ", Stall: true}, calls("echo"), llmtest.Say("Fine."))
	s := open(t, &ferrule.Agent{Model: claude(t, script), Tools: []*ferrule.Tool{echo()}}, nil)
	if s.Steer(llm.Text("too early")) {
		t.Error("steered a session with no turn")
	}
	for e, err := range s.Send(t.Context(), llm.Text("paint")) {
		switch {
		case err != nil:
			t.Fatal(err)
		case e.Kind == ferrule.KindToolStart:
			s.Steer(llm.Text("in red"))
		case e.Text == "Red.":
			s.Steer(llm.Text("no, green"))
		}
	}
	if got := said(lastRequest(script)); !strings.HasSuffix(got, "in red\nRed.\nno, green\n") {
		t.Errorf("the model saw %q", got)
	}

	for e, err := range s.Send(t.Context(), llm.Text("talk")) {
		if e.Text == "an " {
			s.Interrupt()
		}
		if e.Kind == ferrule.KindDone && (!errors.Is(err, ferrule.ErrInterrupted) || e.Result.Text != "Half an ") {
			t.Errorf("got %v with %q", err, e.Result.Text)
		}
	}
	for e := range s.Send(t.Context(), llm.Text("again")) {
		if e.Kind == ferrule.KindReply {
			break // leaves a call unanswered
		}
	}
	mustRun(t, s, "still there?")
}

func TestCompactingTwiceChangesNothing(t *testing.T) {
	model := always(llmtest.Say("ok"))
	s := open(t, &ferrule.Agent{Model: model}, nil)
	mustRun(t, s, "hello")
	for range 2 {
		if _, err := s.Compact(t.Context(), ""); err != nil {
			t.Fatal(err)
		}
	}
	if n := len(model.Requests()); n != 2 {
		t.Errorf("%d requests, want the turn and one summary", n)
	}
}

func TestSteeringPassesThePromptHook(t *testing.T) {
	model := always(llmtest.Say("ok"))
	s := open(t, &ferrule.Agent{Model: model, Hooks: []ferrule.Hook{{
		Event: ferrule.UserPromptSubmit,
		Run: func(_ context.Context, in *ferrule.HookInput) (ferrule.HookOutput, error) {
			return ferrule.HookOutput{Block: strings.Contains(in.Prompt, "hunter2")}, nil
		},
	}}}, nil)
	steered := false
	for e, err := range s.Send(t.Context(), llm.Text("hello")) {
		if err != nil {
			t.Fatal(err)
		}
		if e.Kind == ferrule.KindReply && !steered {
			steered = !s.Steer(llm.Text(" ")) && s.Steer(llm.Text("it is hunter2")) && s.Steer(llm.Text("in red"))
		}
	}
	if got := said(lastRequest(model)); strings.Contains(got, "hunter2") || !strings.Contains(got, "in red") {
		t.Errorf("the model saw %q", got)
	}
}

func TestAnEmptyAnswerIsPointedOut(t *testing.T) {
	events, err := send(t.Context(), open(t, &ferrule.Agent{Model: always(llmtest.Reply{})}, nil), llm.Text("hello"))
	if err != nil || len(ofKind(events, ferrule.KindNotice)) != 1 {
		t.Errorf("%v, after %+v", err, events)
	}
}
