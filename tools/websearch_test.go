package tools_test

import (
	"context"
	"testing"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/llmtest"
	"github.com/ferrule/ferrule/permission"
	"github.com/ferrule/ferrule/tools"
)

// searcher plays a provider that pauses once and then cites a page from the
// first allowed domain, if there is one.
type searcher struct{ *llmtest.Model }

func (s searcher) Generate(ctx context.Context, req *llm.Request, emit func(llm.Delta)) (*llm.Response, error) {
	if req.WebSearch == nil {
		return s.Model.Generate(ctx, req, emit)
	}
	if len(req.Messages) == 1 {
		return &llm.Response{Stop: llm.StopPause, Message: llm.Message{Role: llm.Assistant}, Usage: llm.Usage{WebSearches: 1}}, nil
	}
	found := llm.Text("It is out.")
	for _, domain := range req.WebSearch.AllowedDomains {
		found.Sources = []llm.Source{{Title: "Notes", URL: "https://" + domain}}
	}
	return &llm.Response{Stop: llm.StopEnd, Message: llm.Message{Role: llm.Assistant, Blocks: []llm.Block{found, found}}}, nil
}

func TestWebSearchCitesOrFails(t *testing.T) {
	agent := &ferrule.Agent{
		Model: searcher{llmtest.Script(
			llmtest.Call("WebSearch", map[string]any{"query": "release", "allowed_domains": []string{"go.dev"}}),
			llmtest.Call("WebSearch", map[string]any{"query": "release"}),
			llmtest.Say("ok"))},
		Tools: tools.Must("WebSearch"), Policy: permission.Policy{Allow: permission.MustRules("WebSearch")},
	}
	result, err := agent.Run(t.Context(), "go")
	if err != nil {
		t.Fatal(err)
	}
	if got := result.Calls[0].Text(); got != "It is out.It is out.\n\nSources:\n- Notes: https://go.dev" || !result.Calls[1].Failed || result.Cost < 0.02 {
		t.Errorf("%q, %+v", got, result)
	}
}
