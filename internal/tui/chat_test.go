package tui

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/render"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/llmtest"
	"github.com/ferrule/ferrule/permission"
)

// A backend opens sessions in memory. It has no stored ones and no other models.
type backend struct {
	Backend
	agent *ferrule.Agent
}

type session struct{ *ferrule.Session }

func (session) Display(context.Context, string) (*ferrule.Display, error) {
	return nil, ferrule.ErrNotFound
}

func (b backend) Open(ctx context.Context, _ string, approve ferrule.Approver) (Conversation, error) {
	s, err := b.agent.Open(ctx, &ferrule.SessionOptions{Approve: approve})
	return session{s}, err
}

// A typist is a plain console that can press Ctrl-C once some text has streamed.
type typist struct {
	*plain
	stop   func()
	stopAt string
}

func (t *typist) interruptWith(stop func()) { t.stop = stop }

func (t *typist) show(a activity) {
	if a.text == t.stopAt {
		t.stop()
	}
}

// chat types the lines into an interactive chat, and returns all that it printed.
func chat(t *testing.T, agent *ferrule.Agent, lines ...string) string {
	t.Helper()
	var out strings.Builder
	r := &repl{
		Chat:    &Chat{Backend: backend{agent: agent}, Interactive: true, Attended: true},
		console: &typist{plain: newPlain(strings.NewReader(strings.Join(lines, "\n")), &out, &out, render.Screen{Width: 80}, true), stopAt: "endless"},
	}
	if err := r.run(t.Context()); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func wantInOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%q is missing or out of order in:\n%s", part, text)
		}
	}
}

// callOnce returns an agent whose model calls a tool and repeats its result.
func callOnce(name string, input any, tools ...*ferrule.Tool) *ferrule.Agent {
	return &ferrule.Agent{Tools: tools, Model: &llmtest.Model{Respond: func(req *llm.Request) llmtest.Reply {
		if req.Messages[len(req.Messages)-1].Blocks[0].Kind == llm.BlockToolResult {
			return llmtest.Say("Result: " + llmtest.LastText(req))
		}
		return llmtest.Call(name, input)
	}}}
}

func readOnlyTool[Out any](run func(context.Context) (Out, error)) *ferrule.Tool {
	tool := ferrule.NewTool("tool", "", func(ctx context.Context, _ struct{}) (Out, error) { return run(ctx) })
	tool.ReadOnly = true
	return tool
}

func TestSurvivesFailedAndStoppedTurns(t *testing.T) {
	model := llmtest.Script(
		llmtest.Reply{Text: "half", Err: &llm.Error{Kind: llm.Rejected, Message: "as scripted"}},
		llmtest.Say("whole"),
		llmtest.Reply{Text: "endless", Stall: true},
		llmtest.Say("still here"), llmtest.Say("a summary"), llmtest.Say("fresh"),
	)
	out := chat(t, &ferrule.Agent{Model: model}, "one", "/retry", "two", "three", "/compact", "/RESET", "four", "Exit", "five")
	wantInOrder(t, out, "half", "Error:", "as scripted", "whole", "endless", "Stopped.", "still here", "now a summary", "new conversation", "fresh")
	if requests := model.Requests(); len(requests) != 6 || len(requests[5].Messages) != 1 {
		t.Errorf("after /reset and exit the model had been asked %d times, last with %v", len(requests), requests[len(requests)-1].Messages)
	}
}

func TestApprovals(t *testing.T) {
	type input struct {
		Text string `json:"text"`
	}
	long := strings.Repeat("word ", 500) + "\nlast line"
	agent := callOnce("write", input{long}, ferrule.NewTool("write", "", func(context.Context, input) (string, error) { return "written", nil }))
	out := chat(t, agent, "go", "n", "go", "", "7", "go", "Y", "go", "3", "go")
	wantInOrder(t, out, strings.Repeat("word ", 500), "last line", "declined it\n", "and said: 7", "Result: written", "Result: written", "Result: written")
	if asked := strings.Count(out, "needs your approval"); asked != 4 {
		t.Errorf("asked %d times, want 4", asked)
	}
}

func TestReviewShowsAllOfADiff(t *testing.T) {
	review := readOnlyTool(func(ctx context.Context) (bool, error) {
		diff := make([]ferrule.Change, 300)
		for i := range diff {
			diff[i] = ferrule.Change{Action: "delete", Subject: fmt.Sprint("sw", i)}
		}
		d, err := ferrule.CallFrom(ctx).Ask(ctx, ferrule.Approval{Reason: "Apply?", Display: &ferrule.Display{Diff: diff}})
		return d.Allow, err
	})
	out := chat(t, callOnce("tool", nil, review), "go", "1")
	wantInOrder(t, out, "- delete sw0\n", "- delete sw299\n", "Apply?", "Result: true")
}

func TestPlanCanChangeTheMode(t *testing.T) {
	agent := callOnce("ExitPlanMode", map[string]string{"plan": "1. **Edit** <!-- and more -->"})
	agent.PlanDir, agent.Policy.Mode = t.TempDir(), permission.Plan
	wantInOrder(t, chat(t, agent, "go", "3", "/mode"), "1. Edit <!-- and more -->", "approved", "mode is acceptEdits")
}

func TestQuestions(t *testing.T) {
	ask := readOnlyTool(func(ctx context.Context) (string, error) {
		options := []ferrule.Option{{Label: "Oslo"}, {Label: "Bergen"}}
		d, err := ferrule.CallFrom(ctx).Ask(ctx, ferrule.Approval{Questions: []ferrule.Question{
			{Question: "a", Options: options, MultiSelect: true}, {Question: "b", Options: options}, {Question: "c", Options: options},
		}})
		return fmt.Sprint(d.Answers), err
	})
	wantInOrder(t, chat(t, callOnce("tool", nil, ask), "go", "2, 1", "Bodø", "3"), "Result: map[a:Oslo, Bergen b:Bodø]")
}

func TestLongTablesSayThatThereIsMore(t *testing.T) {
	query := readOnlyTool(func(context.Context) (ferrule.Output, error) {
		out := ferrule.TextOutput("many")
		out.Display = &ferrule.Display{Table: &ferrule.Table{Columns: []string{"name"}}}
		for i := range 100 {
			out.Display.Table.Rows = append(out.Display.Table.Rows, []any{fmt.Sprint("sw", i)})
		}
		return out, nil
	})
	file := filepath.Join(t.TempDir(), "rows.csv")
	out := chat(t, callOnce("tool", nil, query), "go", "/rows", "/rows "+file, "/rows "+file)
	wantInOrder(t, out, "sw39\n40 of 100 rows · /rows", "sw99\n100 rows", "Saved 100 rows", "Error:")
	if saved, err := os.ReadFile(file); err != nil || strings.Count(string(saved), "\n") != 101 {
		t.Errorf("saved %q, %v", saved, err)
	}
}

func TestPipedInputCannotApprove(t *testing.T) {
	write := ferrule.NewTool("write", "", func(context.Context, struct{}) (string, error) { return "written", nil })
	var stdout strings.Builder
	c := &Chat{Backend: backend{agent: callOnce("write", nil, write)}, Stdin: strings.NewReader("\ufeff/cost\r\ngo\r\nyes\r\n/rows\r\n"), Stdout: &stdout, Stderr: io.Discard}
	if err := c.Run(t.Context()); !errors.Is(err, ErrFailed) || strings.Count(stdout.String(), "nobody to ask") != 2 {
		t.Errorf("got %v and:\n%s", err, &stdout)
	}
}

func TestTerminalRunsAChat(t *testing.T) {
	keys, typing := io.Pipe()
	screen, drawing := io.Pipe()
	c := &Chat{
		Backend: backend{agent: &ferrule.Agent{Model: llmtest.Script(llmtest.Say("It has **3** racks."))}},
		Stdin:   keys, Stdout: drawing, Screen: render.Screen{Width: 80}, Interactive: true, Attended: true,
	}
	go func() { _, _ = io.WriteString(typing, "racks?\rexit\r") }()
	go func() { drawing.CloseWithError(errors.Join(c.Run(t.Context()), typing.Close())) }()
	drawn, err := io.ReadAll(screen)
	if err != nil {
		t.Fatal(err)
	}
	wantInOrder(t, ansi.Strip(string(drawn)), "> racks?", "It has 3 racks.", "--resume")
}
