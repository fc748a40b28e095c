// Subject is the benchmark's library user: the same program as peer.mjs, except
// that it also stores its sessions.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"runtime"
	"strconv"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm/anthropic"
	"github.com/ferrule/ferrule/store/sqlite"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	store, err := sqlite.Open(ctx, "subject.db")
	if err != nil {
		return err
	}
	defer store.Close()
	type input struct {
		Text string `json:"text"`
	}
	echo := ferrule.NewTool("mcp__bench__echo", "Repeat text.", func(_ context.Context, in input) (string, error) {
		return "echoed " + in.Text, nil
	})
	echo.ReadOnly = true
	agent := &ferrule.Agent{Model: anthropic.FromEnv("claude-opus-5-5"), System: "Be brief.", Tools: []*ferrule.Tool{echo}, Store: store}

	if len(os.Args) > 1 {
		return holdSessions(ctx, agent, os.Args[1])
	}
	result, err := agent.Run(ctx, "Go.")
	fmt.Println(result.Text)
	return err
}

func holdSessions(ctx context.Context, agent *ferrule.Agent, count string) error {
	n, err := strconv.Atoi(count)
	if err != nil {
		return err
	}
	sessions := make([]*ferrule.Session, n)
	for i := range sessions {
		if sessions[i], err = agent.Open(ctx, nil); err != nil {
			return err
		}
		if _, err := sessions[i].Run(ctx, "Go."); err != nil {
			return err
		}
	}
	fmt.Println("ready")
	_, err = io.Copy(io.Discard, os.Stdin)
	runtime.KeepAlive(sessions)
	return err
}
