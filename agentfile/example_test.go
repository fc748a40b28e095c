package agentfile_test

import (
	"context"
	"fmt"
	"testing/fstest"

	"github.com/ferrule/ferrule/agentfile"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/llmtest"
)

func ExampleLoader_Load() {
	loader := &agentfile.Loader{
		// A real program returns anthropic.FromEnv(m.Name).
		Model: func(agentfile.Model) (llm.Model, error) { return llmtest.Script(llmtest.Say("Hello.")), nil },
		Builtin: fstest.MapFS{"greeter/agent.yaml": {Data: []byte(`
name: greeter
model: {provider: anthropic, name: sonnet}
instructions: {inline: Greet people.}`)}},
	}
	ctx := context.Background()
	agent, err := loader.Load(ctx, "greeter")
	if err != nil {
		fmt.Println(err)
		return
	}
	defer agent.Close()
	result, err := agent.Run(ctx, "Hi")
	fmt.Println(result.Text, err)
	// Output: Hello. <nil>
}

func ExampleLoader_Check() {
	loader := &agentfile.Loader{Offline: true, Builtin: fstest.MapFS{"greeter/agent.yaml": {Data: []byte(`
name: greeter
model: {provider: anthropic, nane: sonnet}`)}}}
	fmt.Println(loader.Check(context.Background(), "greeter"))
	// Output:
	// greeter/agent.yaml:2: instructions: is required; add it
	// greeter/agent.yaml:3: model.nane: unknown key; did you mean "name"?
}
