package ferrule

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// Deferred tools are reached through two fixed ones: a search whose result is
// their definitions, and a call by name. Finding a tool then changes nothing
// but the end of the conversation, on any provider, and a thousand tools add
// nothing to each request.
const (
	searchName       = "ToolSearch"
	deferredCallName = "CallTool"
)

type deferredCall struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
}

// deferredCallTool only declares itself: toolbox.resolve unwraps its calls.
var deferredCallTool = sync.OnceValue(func() *Tool {
	return &Tool{
		Name: deferredCallName, Description: "Call a tool that " + searchName + " found.", ReadOnly: true,
		Schema: json.RawMessage(`{"type":"object","properties":{"name":{"type":"string"},"arguments":{"type":"object"}},"required":["name"]}`),
		Run: func(context.Context, *Call) (Output, error) {
			return Output{}, errors.New("name the tool to call")
		},
	}
})

type searchInput struct {
	Query      string `json:"query" jsonschema:"keywords, or select:name1,name2"`
	MaxResults int    `json:"max_results,omitempty"`
}

var searchSchema = sync.OnceValue(schemaFor[searchInput])

func searchTool(tools []*Tool) *Tool {
	counts := map[string]int{}
	for _, tool := range tools {
		counts[cmp.Or(tool.Category, "other")]++
	}
	var index []string
	for _, category := range slices.Sorted(maps.Keys(counts)) {
		index = append(index, fmt.Sprintf("%s (%d)", category, counts[category]))
	}
	return &Tool{
		Name: searchName, Schema: searchSchema(), ReadOnly: true,
		Description: "Find more tools, then run them with " + deferredCallName + ". Categories: " + strings.Join(index, ", ") + ".",
		Run: func(_ context.Context, call *Call) (Output, error) {
			var in searchInput
			if err := json.Unmarshal(call.Input, &in); err != nil {
				return Output{}, err
			}
			found := SearchTools(tools, in.Query)
			if len(found) == 0 {
				return TextOutput("No tool matches. Try other words, or a category."), nil
			}
			shown := min(len(found), min(max(cmp.Or(in.MaxResults, 3), 1), 20))
			if strings.HasPrefix(in.Query, "select:") {
				shown = len(found)
			}
			var text strings.Builder
			for _, tool := range found[:shown] {
				fmt.Fprintf(&text, "%s: %s\nArguments: %s\n\n", tool.Name, tool.Description, tool.spec().Schema)
			}
			if rest := found[shown:]; len(rest) > 0 {
				fmt.Fprintf(&text, "%d more match, such as:", len(rest))
				for _, tool := range rest[:min(len(rest), 15)] {
					text.WriteString(" " + tool.Name)
				}
			}
			return TextOutput(strings.TrimSpace(text.String())), nil
		},
	}
}

// SearchTools returns the tools that match a query, best first, as the model's
// own search does. A query is keywords, or "select:" and a list of names.
func SearchTools(tools []*Tool, query string) []*Tool {
	if names, ok := strings.CutPrefix(query, "select:"); ok {
		wanted := strings.FieldsFunc(names, func(r rune) bool { return r == ',' || r == ' ' })
		return slices.DeleteFunc(slices.Clone(tools), func(t *Tool) bool { return !slices.Contains(wanted, t.Name) })
	}
	names, texts := make([][]string, len(tools)), make([][]string, len(tools))
	for i, tool := range tools {
		names[i], texts[i] = keywords(tool.Name), keywords(tool.Category+" "+tool.Description)
	}
	// A rare word counts for more, and most when it is much of a tool's name.
	scores := map[*Tool]float64{}
	for _, word := range keywords(query) {
		weights := map[*Tool]float64{}
		for i, tool := range tools {
			if slices.Contains(names[i], word) {
				weights[tool] = 2 + 4/float64(len(names[i]))
			} else if slices.Contains(texts[i], word) {
				weights[tool] = 1
			}
		}
		for tool, weight := range weights {
			scores[tool] += weight * math.Log(1+float64(len(tools))/float64(len(weights)))
		}
	}
	return slices.SortedFunc(maps.Keys(scores), func(a, b *Tool) int {
		return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(a.Name, b.Name))
	})
}

// keywords splits text into lower-case words, with endings cut so that a
// singular equals its plural.
func keywords(text string) []string {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	for i, word := range words {
		if len(word) > 2 {
			words[i] = cmp.Or(strings.TrimRight(word, "eisy"), word)
		}
	}
	return words
}
