//go:build real

package llm_test

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/anthropic"
	"github.com/ferrule/ferrule/llm/openai"
)

// throughBothClients runs a test on llama.cpp, which serves both APIs.
func throughBothClients(t *testing.T, test func(*testing.T, *ferrule.Agent)) {
	url := os.Getenv("LLAMA_URL")
	if url == "" {
		t.Fatal("LLAMA_URL is not set: run this under scripts/llama")
	}
	for name, model := range map[string]llm.Model{
		"anthropic": &anthropic.Model{Name: "smollm2", BaseURL: url, APIKey: "dummy", MaxTokens: 200},
		"openai":    &openai.Model{Name: "smollm2", BaseURL: url, MaxTokens: 200},
	} {
		t.Run(name, func(t *testing.T) {
			test(t, &ferrule.Agent{Model: model, Retry: llm.Retry{Attempts: 1, Stall: 10 * time.Minute}, Limits: ferrule.Limits{Turns: 4}})
		})
	}
}

func TestRealConversation(t *testing.T) {
	throughBothClients(t, func(t *testing.T, agent *ferrule.Agent) {
		agent.System = "You are a helpful assistant. Answer in one short sentence."
		session, err := agent.Open(t.Context(), nil)
		if err != nil {
			t.Fatal(err)
		}
		defer session.Close()
		var result *ferrule.Result
		for _, turn := range [][2]string{{"What is the capital of France?", "Paris"}, {"And of Italy?", "Rome"}} {
			var pieces []string
			for e, err := range session.Send(t.Context(), llm.Text(turn[0])) {
				if err != nil {
					t.Fatal(err)
				}
				if result = e.Result; e.Kind == ferrule.KindText {
					pieces = append(pieces, e.Text)
				}
			}
			t.Logf("%s %q %+v", turn[0], result.Text, result.Usage)
			if len(pieces) < 2 || strings.Join(pieces, "") != result.Text || !strings.Contains(result.Text, turn[1]) {
				t.Errorf("streamed %q, want an answer with %q", pieces, turn[1])
			}
		}
		if result.Usage.CacheRead == 0 || result.Usage.Output == 0 {
			t.Errorf("the second turn used %+v, want the first one cached", result.Usage)
		}
	})
}

// Only the 1.7B model can pass this.
func TestRealToolCall(t *testing.T) {
	type input struct {
		Site string `json:"site"`
	}
	count := ferrule.NewTool("count_devices", "Count the devices at a site.", func(_ context.Context, in input) (string, error) {
		return in.Site + " has 4217 devices", nil
	})
	count.ReadOnly = true
	throughBothClients(t, func(t *testing.T, agent *ferrule.Agent) {
		agent.Tools = []*ferrule.Tool{count}
		result, err := agent.Run(t.Context(), "How many devices are at the site Oslo?")
		if err != nil || len(result.Calls) == 0 {
			t.Fatalf("got %+v, %v", result, err)
		}
		t.Logf("%s%s %q", result.Calls[0].Name, result.Calls[0].Input, result.Text)
		if !strings.Contains(strings.ReplaceAll(result.Text, ",", ""), "4217") {
			t.Error("the tool's result did not reach the answer")
		}
	})
}
