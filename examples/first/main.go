// First is the smallest useful agent: it answers a question about the current folder.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm/anthropic"
	"github.com/ferrule/ferrule/tools"
)

func main() {
	agent := &ferrule.Agent{Model: anthropic.FromEnv("sonnet"), Tools: tools.Must("Read", "Glob", "Grep")}
	result, err := agent.Run(context.Background(), "What does the project in this folder do?")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Text)
}
