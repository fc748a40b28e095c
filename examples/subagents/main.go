// Subagents has a large model hand the reading to small ones, which work in
// parallel, each in its own context and all on one budget.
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
	reader := &ferrule.Agent{
		Name:        "reader",
		Description: "Reads files to answer one narrow question about them.",
		Model:       anthropic.FromEnv("haiku"),
		Tools:       tools.Must("Read", "Glob", "Grep"),
	}
	lead := &ferrule.Agent{
		System:    "Split the question up, give the parts to readers, and combine their reports.",
		Model:     anthropic.FromEnv("opus"),
		Subagents: []*ferrule.Agent{reader},
		Limits:    ferrule.Limits{Cost: 0.50, Subagents: 3},
	}
	result, err := lead.Run(context.Background(), "How is this project built, tested and released?")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\n[%d calls, $%.4f]\n", result.Text, len(result.Calls), result.Cost)
}
