package tools_test

import (
	"context"
	"fmt"
	"log"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm/llmtest"
	"github.com/ferrule/ferrule/tools"
)

func ExampleMust() {
	agent := &ferrule.Agent{
		Model: llmtest.Script(llmtest.Call("Grep", map[string]string{"pattern": "^func Rewind"}), llmtest.Say("Found it.")),
		Tools: tools.Must("Read", "Glob", "Grep"),
	}
	result, err := agent.Run(context.Background(), "Where is Rewind defined?")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(result.Calls[0].Text())
	// Output: rewind.go
}
