package ferrule_test

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm/anthropic"
)

// TestSmoke is the one test that calls the real Claude API, for a few cents:
//
//	FERRULE_SMOKE=sonnet ANTHROPIC_API_KEY=… go test -run Smoke -v .
func TestSmoke(t *testing.T) {
	model := os.Getenv("FERRULE_SMOKE")
	if model == "" {
		t.Skip("set FERRULE_SMOKE to a model's name, and ANTHROPIC_API_KEY, to call the real API")
	}
	serial := ferrule.NewTool("serial", "Look up the core router's serial number.", func(context.Context, struct{}) (string, error) {
		return "QX-48213", nil
	})
	serial.ReadOnly = true
	agent := &ferrule.Agent{
		Model: anthropic.FromEnv(model), Tools: []*ferrule.Tool{serial}, Store: newStore(t), Limits: ferrule.Limits{Turns: 4},
		System: strings.Repeat("Answer network engineers briefly and exactly. ", 800), // long enough to be cached
	}
	first := mustRun(t, agent, "What is the core router's serial number?")
	if len(first.Calls) == 0 || !strings.Contains(first.Text, "48213") {
		t.Fatalf("first turn: %+v", first)
	}
	// Resuming replays the signed thinking from the store.
	second := mustRun(t, open(t, agent, &ferrule.SessionOptions{Resume: first.SessionID}), "Repeat only its digits.")
	if !strings.Contains(second.Text, "48213") || second.Usage.CacheRead == 0 {
		t.Errorf("second turn: %+v", second)
	}
	t.Logf("%s: $%.4f, %.0f%% of the second turn from the cache", second.Model, first.Cost+second.Cost, 100*second.Usage.CacheHitRate())
}
