package tools

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm"
)

type webSearchInput struct {
	Query          string   `json:"query"`
	AllowedDomains []string `json:"allowed_domains,omitempty" jsonschema:"search only these domains"`
	BlockedDomains []string `json:"blocked_domains,omitempty" jsonschema:"never search these domains"`
}

// webSearchTool uses Claude's server tool in a request of its own. Offered to
// the main conversation, that tool would run past every rule and hook. A query
// leaves the machine and costs money, so the tool is not marked read-only.
func webSearchTool() *ferrule.Tool {
	return ferrule.NewTool("WebSearch", "Search the web, and get a summary with its sources.",
		func(ctx context.Context, in webSearchInput) (string, error) {
			if len(in.AllowedDomains) > 0 && len(in.BlockedDomains) > 0 {
				return "", errors.New("give allowed_domains or blocked_domains, not both")
			}
			resp, err := ferrule.CallFrom(ctx).Generate(ctx, nil, &llm.Request{
				System:    "Search the web for the query, and report what the results say about it.",
				Messages:  []llm.Message{llm.UserText(in.Query)},
				WebSearch: &llm.WebSearch{AllowedDomains: in.AllowedDomains, BlockedDomains: in.BlockedDomains},
			})
			if err != nil {
				return "", err
			}
			var sources []string
			for _, block := range resp.Message.Blocks {
				for _, source := range block.Sources {
					if line := fmt.Sprintf("- %s: %s", source.Title, source.URL); !slices.Contains(sources, line) {
						sources = append(sources, line)
					}
				}
			}
			if len(sources) == 0 { // the text would be the model's memory, dressed as a search
				return "", errors.New("the search gave no sources")
			}
			return resp.Message.Text() + "\n\nSources:\n" + strings.Join(sources, "\n"), nil
		})
}
