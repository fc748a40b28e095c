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

	"github.com/ferrule/ferrule/internal/suggest"
)

// Deferred tools are reached through two fixed ones: a search whose result is
// their definitions, and a call by name. Finding a tool then changes nothing
// but the end of the conversation, on any provider, and a thousand tools add
// nothing to each request.
const (
	searchName       = "ToolSearch"
	deferredCallName = "CallTool"
)

// Fold returns the tools that are not deferred and, if any are, a ToolSearch
// and a CallTool that reach the rest. It is for offering tools outside a
// session, through [Tool.Invoke]. An agent folds its own.
func Fold(tools []*Tool) []*Tool {
	var offered, deferred []*Tool
	for _, tool := range tools {
		if tool.Deferred {
			deferred = append(deferred, tool)
		} else {
			offered = append(offered, tool)
		}
	}
	if len(deferred) == 0 {
		return offered
	}
	return append(offered, searchTool(deferred), deferredCallTool(deferred))
}

func deferredCallTool(tools []*Tool) *Tool {
	return &Tool{
		Name: deferredCallName, Description: "Call a tool that " + searchName + " found.",
		Schema:   json.RawMessage(`{"type":"object","properties":{"name":{"type":"string"},"arguments":{"type":"object"}},"required":["name"]}`),
		ReadOnly: !slices.ContainsFunc(tools, func(tool *Tool) bool { return !tool.ReadOnly }),
		Run: func(ctx context.Context, call *Call) (Output, error) {
			// A session unwraps these calls first, so that its policy sees the real tool.
			if call.turn != nil {
				return Output{}, errors.New("name the tool to call")
			}
			name, input, err := unwrapCall(call.Input)
			if err != nil {
				return Output{}, err
			}
			tool, err := findTool(tools, name)
			if err != nil {
				return Output{}, err
			}
			inner := *call
			inner.Input = input
			return tool.Invoke(ctx, inner)
		},
	}
}

// unwrapCall returns the call inside a CallTool call.
func unwrapCall(input json.RawMessage) (name string, arguments json.RawMessage, err error) {
	var inner struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
	}
	if err := json.Unmarshal(input, &inner); err != nil {
		return "", nil, fmt.Errorf("invalid input: %w", err)
	}
	if len(inner.Arguments) == 0 || string(inner.Arguments) == "null" {
		inner.Arguments = json.RawMessage("{}")
	}
	return inner.Name, inner.Arguments, nil
}

func findTool(tools []*Tool, name string) (*Tool, error) {
	if i := slices.IndexFunc(tools, func(tool *Tool) bool { return tool.Name == name }); i >= 0 {
		return tools[i], nil
	}
	names := make([]string, len(tools))
	for i, tool := range tools {
		names[i] = tool.Name
	}
	return nil, fmt.Errorf("there is no tool named %q%s", name, suggest.Hint(name, names))
}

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
