package ferrule_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/llmtest"
)

// These examples play scripts so that they run with no key. A real program has
// a model such as anthropic.FromEnv("sonnet") in its place.

func ExampleAgent_Run() {
	agent := &ferrule.Agent{Model: llmtest.Script(llmtest.Say("254 hosts.")), System: "Be brief."}
	result, err := agent.Run(context.Background(), "How many hosts fit in a /24?")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Text)
	// Output: 254 hosts.
}

func ExampleNewTool() {
	type input struct {
		Text string `json:"text" jsonschema:"what to shout"`
	}
	shout := ferrule.NewTool("shout", "Put text in capitals.", func(_ context.Context, in input) (string, error) {
		return strings.ToUpper(in.Text), nil
	})
	shout.ReadOnly = true // so it needs no approval

	agent := &ferrule.Agent{
		Model: llmtest.Script(llmtest.Call("shout", input{"hello"}), llmtest.Say("Done.")),
		Tools: []*ferrule.Tool{shout},
	}
	result, err := agent.Run(context.Background(), "Shout hello.")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Calls[0].Text())
	// Output: HELLO
}

func ExampleRunAs() {
	type subnet struct {
		Network string `json:"network"`
		Hosts   int    `json:"hosts"`
	}
	agent := &ferrule.Agent{Model: llmtest.Script(llmtest.Say(`{"network": "10.0.0.0", "hosts": 254}`))}
	answer, _, err := ferrule.RunAs[subnet](context.Background(), agent, "Describe 10.0.0.7/24.")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(answer.Hosts)
	// Output: 254
}

func ExampleSession_Send() {
	ctx := context.Background()
	agent := &ferrule.Agent{Model: llmtest.Script(llmtest.Say("Hello there."))}
	session, err := agent.Open(ctx, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer session.Close()

	for event, err := range session.Send(ctx, llm.Text("Hello.")) {
		switch {
		case err != nil:
			fmt.Println("failed:", err)
		case event.Kind == ferrule.KindText:
			fmt.Print(event.Text)
		case event.Kind == ferrule.KindDone:
			fmt.Printf(" (%d model call)\n", event.Result.Turns)
		}
	}
	// Output: Hello there. (1 model call)
}

func ExampleHook() {
	noPasswords := ferrule.Hook{
		Event: ferrule.UserPromptSubmit,
		Run: func(_ context.Context, in *ferrule.HookInput) (ferrule.HookOutput, error) {
			return ferrule.HookOutput{Block: strings.Contains(in.Prompt, "password"), Reason: "keep passwords out of prompts"}, nil
		},
	}
	agent := &ferrule.Agent{Model: llmtest.Script(), Hooks: []ferrule.Hook{noPasswords}}
	_, err := agent.Run(context.Background(), "My password is …")
	fmt.Println(errors.Is(err, ferrule.ErrBlocked), err)
	// Output: true stopped by a hook: keep passwords out of prompts
}
