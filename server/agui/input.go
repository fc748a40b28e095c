package agui

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ferrule/ferrule/server/api"
	"github.com/ferrule/ferrule/server/internal/wire"
)

// An input is AG-UI's RunAgentInput.
type input struct {
	ThreadID, RunID string
	Messages        []struct {
		Role    string
		Content json.RawMessage
	}
	Context        []struct{ Description, Value string }
	State          json.RawMessage
	Tools          []struct{ Name string }
	ForwardedProps map[string]any
}

// A part is one of a message. A file is in Source or, from clients before 1.0, beside it.
type part struct {
	Type, Text               string
	Source                   struct{ Type, Value, MimeType string }
	Data, MimeType, Filename string
}

func parse(body []byte) (*input, error) {
	in := new(input)
	switch err := json.Unmarshal(body, in); {
	case err != nil:
		return nil, wire.Invalid("the request is not AG-UI's RunAgentInput: %v", err)
	case in.ThreadID == "":
		return nil, wire.Invalid("threadId is missing")
	case len(in.Messages) == 0 || in.Messages[len(in.Messages)-1].Role != "user":
		return nil, wire.Invalid("the last message must be the user's")
	}
	return in, nil
}

// message returns the last message. The session has the ones before it.
func (in *input) message(ctx context.Context, limit int) (api.Message, error) {
	content, parts := in.Messages[len(in.Messages)-1].Content, []part{{Type: "text"}}
	if json.Unmarshal(content, &parts[0].Text) != nil && json.Unmarshal(content, &parts) != nil {
		return api.Message{}, wire.Invalid("a message's content is a text or a list of parts")
	}
	var (
		texts []string
		files []wire.File
	)
	for _, p := range parts {
		if p.Type == "text" {
			texts = append(texts, p.Text)
			continue
		}
		if p.Source.Type == "data" {
			p.Data = p.Source.Value
		}
		data, err := base64.StdEncoding.DecodeString(p.Data)
		if err != nil || len(data) == 0 {
			return api.Message{}, wire.Invalid("a part of type %q must hold its data as base64: addresses are not fetched", p.Type)
		}
		files = append(files, wire.File{Name: p.Filename, MediaType: cmp.Or(p.Source.MimeType, p.MimeType), Data: data})
	}
	// These go in the message, since a new system prompt would cost the session its cache.
	for _, c := range in.Context {
		texts = append(texts, fmt.Sprintf("<context description=%q>\n%s\n</context>", c.Description, c.Value))
	}
	if state := string(in.State); !slices.Contains([]string{"", "null", "{}"}, state) {
		texts = append(texts, "<state>\n"+state+"\n</state>")
	}
	m, err := wire.Message(ctx, strings.Join(texts, "\n\n"), files, limit)
	m.Model, _ = in.ForwardedProps["model"].(string)
	return m, err
}

// ignored names the parts of the input that have no effect.
func (in *input) ignored() (names []string) {
	for _, tool := range in.Tools {
		names = append(names, "tools."+tool.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(in.ForwardedProps)) {
		if name != "model" {
			names = append(names, "forwardedProps."+name)
		}
	}
	return names
}
