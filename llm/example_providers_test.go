package llm_test

import (
	"fmt"

	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/anthropic"
	"github.com/ferrule/ferrule/llm/anthropic/bedrock"
	"github.com/ferrule/ferrule/llm/openai"
)

// The tiers of a ladder may be on different providers.
func Example_providers() {
	auto := llm.Ladder{
		openai.FromEnv(openai.Ollama, "qwen3"),
		anthropic.FromEnv("sonnet"),
		&anthropic.Model{Name: "opus", Cloud: bedrock.FromEnv()},
	}
	for _, tier := range auto {
		fmt.Println(tier.Info().ID)
	}
	// Output:
	// qwen3
	// claude-sonnet-5-5
	// claude-opus-5-5
}
