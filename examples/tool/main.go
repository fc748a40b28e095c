// Tool gives an agent a Go function to call, and streams its answer.
package main

import (
	"context"
	"fmt"
	"log"
	"net/netip"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/anthropic"
)

type containsInput struct {
	Prefix  string `json:"prefix" jsonschema:"a network, such as 10.0.0.0/22"`
	Address string `json:"address"`
}

// An error goes back to the model, which can correct its input.
func contains(_ context.Context, in containsInput) (bool, error) {
	prefix, err := netip.ParsePrefix(in.Prefix)
	if err != nil {
		return false, err
	}
	address, err := netip.ParseAddr(in.Address)
	return prefix.Contains(address), err
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	tool := ferrule.NewTool("contains", "Check whether an IP address is inside a prefix.", contains)
	tool.ReadOnly = true // it needs no approval, and calls to it run in parallel

	agent := &ferrule.Agent{Model: anthropic.FromEnv("haiku"), Tools: []*ferrule.Tool{tool}}
	session, err := agent.Open(ctx, nil)
	if err != nil {
		return err
	}
	defer session.Close()

	for event, err := range session.Send(ctx, llm.Text("Is 10.0.3.9 in 10.0.0.0/22?")) {
		switch {
		case err != nil:
			return err
		case event.Kind == ferrule.KindText:
			fmt.Print(event.Text)
		case event.Kind == ferrule.KindToolEnd:
			fmt.Printf("[%s: %s]\n", event.Call.Name, event.Call.Text())
		case event.Kind == ferrule.KindDone:
			fmt.Printf("\n[$%.4f]\n", event.Result.Cost)
		}
	}
	return nil
}
