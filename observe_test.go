package ferrule_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/llmtest"
)

func ExampleObserver() {
	agent := &ferrule.Agent{Model: llmtest.Script(llmtest.Say("Hello."))}
	agent.Observe = func(ctx context.Context, step *ferrule.Step) (context.Context, func()) {
		if step.Kind == ferrule.StepEvent {
			return ctx, nil
		}
		fmt.Println("begin", step.Kind)
		return ctx, func() { fmt.Println("end", step.Kind, step.Err) }
	}
	_, _ = agent.Run(context.Background(), "Hi")
	// Output:
	// begin turn
	// begin model
	// end model <nil>
	// end turn <nil>
}

func TestObserverSeesNestedStepsAndEveryStoredEvent(t *testing.T) {
	type pathKey struct{}
	var (
		ended        []string
		seen, stored []int64
		toolPath     any
	)
	look := ferrule.NewTool("look", "Look.", func(ctx context.Context, _ struct{}) (string, error) {
		toolPath = ctx.Value(pathKey{})
		return "", errors.New("too dark")
	})
	look.ReadOnly = true
	agent := &ferrule.Agent{
		Name: "lead", Tools: []*ferrule.Tool{look}, Subagents: []*ferrule.Agent{{Name: "scout"}},
		Model: llmtest.Script(
			llmtest.Call("Agent", map[string]string{"description": "look", "prompt": "Look.", "subagent_type": "scout"}),
			llmtest.Call("look", struct{}{}), llmtest.Say("Nothing."), llmtest.Say("Done."),
		),
		Observe: func(ctx context.Context, step *ferrule.Step) (context.Context, func()) {
			if step.Kind == ferrule.StepEvent {
				seen = append(seen, step.Event.Seq)
				return ctx, nil
			}
			path, _ := ctx.Value(pathKey{}).(string)
			path += "/" + string(step.Kind)
			return context.WithValue(ctx, pathKey{}, path), func() {
				line := fmt.Sprint(path, " ", step.Agent.Name, " ", step.Principal, " ")
				switch step.Kind {
				case ferrule.StepModel:
					line += string(step.Reply.Stop)
				case ferrule.StepTool:
					line += step.Call.Text()
				default:
					line += step.Result.Text
				}
				ended = append(ended, line)
			}
		},
	}
	session, err := agent.Open(t.Context(), &ferrule.SessionOptions{Principal: ferrule.Principal{ID: "u1"}})
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	for e, err := range session.Send(t.Context(), llm.Text("Go.")) {
		if err != nil {
			t.Fatal(err)
		}
		if e.Seq != 0 {
			stored = append(stored, e.Seq)
		}
	}
	if diff := cmp.Diff([]string{
		"/turn/model lead u1 tool_use",
		"/turn/tool/subagent/model scout u1 tool_use",
		"/turn/tool/subagent/tool scout u1 too dark",
		"/turn/tool/subagent/model scout u1 end_turn",
		"/turn/tool/subagent scout u1 Nothing.",
		"/turn/tool lead u1 Nothing.",
		"/turn/model lead u1 end_turn",
		"/turn lead u1 Done.",
	}, ended); diff != "" {
		t.Error(diff)
	}
	if toolPath != "/turn/tool/subagent/tool" {
		t.Errorf("the tool ran in %v", toolPath)
	}
	if len(seen) == 0 || !slices.Equal(seen, stored) {
		t.Errorf("saw events %v, want %v", seen, stored)
	}
}

func TestObserverSeesATurnThatCannotStart(t *testing.T) {
	var got error
	agent := &ferrule.Agent{Observe: func(ctx context.Context, step *ferrule.Step) (context.Context, func()) {
		return ctx, func() { got = step.Err }
	}}
	_, _ = agent.Run(t.Context(), "Hi")
	if !errors.Is(got, ferrule.ErrStartup) {
		t.Errorf("the observer saw %v", got)
	}
}
