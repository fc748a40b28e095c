// Reviewer reviews a pull request in CI, and exits with 1 if it finds a fault:
//
//	git diff origin/main... | go run ./examples/reviewer
//
// Whatever the diff tells it to do, it cannot change a file. It has no tool
// that writes or runs anything, its mode denies all that would need approval,
// and it loads no settings or hooks from the branch under review.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm/anthropic"
	"github.com/ferrule/ferrule/permission"
	"github.com/ferrule/ferrule/tools"
)

type review struct {
	Faults []struct {
		File    string `json:"file"`
		Line    int    `json:"line"`
		Problem string `json:"problem" jsonschema:"what goes wrong, and when"`
	} `json:"faults"`
}

func main() {
	diff, err := io.ReadAll(os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	agent := &ferrule.Agent{
		System: "Review the diff. Read the code around it. Report only faults that you can show, not matters of taste.",
		Model:  anthropic.FromEnv("opus"),
		Tools:  tools.Must("Read", "Glob", "Grep"),
		// CI checkouts keep a token in .git/config.
		Policy: permission.Policy{Mode: permission.DontAsk, Deny: permission.MustRules("Read(.git/**)", "Read(.env*)")},
		Limits: ferrule.Limits{Turns: 40, Cost: 2, Time: 10 * time.Minute},
	}
	found, _, err := ferrule.RunAs[review](context.Background(), agent, "Review this diff:\n\n"+string(diff))
	if err != nil {
		log.Fatal(err) // a review that did not finish is not a pass
	}
	for _, fault := range found.Faults {
		fmt.Printf("%q, line %d: %q\n", fault.File, fault.Line, fault.Problem)
	}
	if len(found.Faults) > 0 {
		os.Exit(1)
	}
}
