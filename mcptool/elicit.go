package mcptool

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/render"
)

// A form is the flat JSON Schema that an elicitation asks the person to fill in.
type form struct {
	Type       string           `json:"type"`
	Properties map[string]field `json:"properties"`
	Required   []string         `json:"required,omitempty"`
}

type field struct {
	Type        string `json:"type"`
	Title       string `json:"title,omitempty"`
	Description string `json:"description,omitempty"`

	Enum  []any    `json:"enum,omitempty"`
	OneOf []choice `json:"oneOf,omitempty"`
	AnyOf []choice `json:"anyOf,omitempty"`
	Items *field   `json:"items,omitempty"`
}

type choice struct {
	Const string `json:"const"`
	Title string `json:"title"`
}

func (f field) options() []ferrule.Option {
	if f.Items != nil {
		return f.Items.options()
	}
	if f.Type == "boolean" {
		return []ferrule.Option{{Label: "yes"}, {Label: "no"}}
	}
	var options []ferrule.Option
	for _, value := range f.Enum {
		options = append(options, ferrule.Option{Label: fmt.Sprint(value)})
	}
	for _, c := range slices.Concat(f.OneOf, f.AnyOf) {
		options = append(options, ferrule.Option{Label: c.Const, Description: c.Title})
	}
	return options
}

// parse reads a person's answer. The protocol library checks the result.
func (f field) parse(answer string) any {
	switch f.Type {
	case "boolean":
		return slices.Contains([]string{"yes", "y", "true"}, strings.ToLower(answer))
	case "number", "integer":
		if number, err := strconv.ParseFloat(answer, 64); err == nil {
			return number
		}
	case "array":
		var items []any
		for item := range strings.SplitSeq(answer, ",") {
			items = append(items, strings.TrimSpace(item))
		}
		return items
	}
	return answer
}

// elicit puts a server's form to the person, one question for each field.
func (conn *connection) elicit(ctx context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
	call := conn.asker(ctx)
	if call == nil || req.Params.URL != "" {
		return &mcp.ElicitResult{Action: "cancel"}, nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(call.ctx, cancel)()

	var f form
	schema, _ := json.Marshal(req.Params.RequestedSchema) // it came from JSON
	if err := json.Unmarshal(schema, &f); err != nil {
		return nil, err
	}
	approval := ferrule.Approval{Reason: req.Params.Message}
	names := slices.Sorted(maps.Keys(f.Properties))
	for _, name := range names {
		p := f.Properties[name]
		approval.Questions = append(approval.Questions, ferrule.Question{
			Question: strings.TrimSuffix(name+": "+cmp.Or(p.Description, p.Title), ": "),
			Header:   p.Title, Options: p.options(), MultiSelect: p.Type == "array",
		})
	}
	decision, err := call.Ask(ctx, approval)
	if err != nil || !decision.Allow {
		return &mcp.ElicitResult{Action: "decline"}, err
	}
	content := map[string]any{}
	for i, name := range names {
		if answer := strings.TrimSpace(decision.Answers[approval.Questions[i].Question]); answer != "" {
			content[name] = f.Properties[name].parse(answer)
		}
	}
	return &mcp.ElicitResult{Action: "accept", Content: content}, nil
}

// askClient returns an approver that reaches the person through their MCP
// client. A review has a box to tick, because some clients accept an empty form
// without showing it.
func askClient(session *mcp.ServerSession) ferrule.Approver {
	return func(ctx context.Context, a *ferrule.Approval) (ferrule.Decision, error) {
		if hello := session.InitializeParams(); hello == nil || hello.Capabilities == nil || hello.Capabilities.Elicitation == nil {
			return ferrule.Decision{Message: "it needs a person's answer, and this MCP client cannot ask for one (it has no elicitation)"}, nil
		}
		f := form{Type: "object", Properties: map[string]field{}}
		for i, q := range a.Questions {
			var options []string
			for _, option := range q.Options {
				options = append(options, strings.TrimSuffix(option.Label+": "+option.Description, ": "))
			}
			name := fmt.Sprint("answer", i+1)
			f.Properties[name] = field{Type: "string", Title: q.Question, Description: strings.Join(options, "; ")}
			f.Required = append(f.Required, name)
		}
		if len(a.Questions) == 0 {
			f.Properties["approve"], f.Required = field{Type: "boolean", Title: "Approve"}, []string{"approve"}
		}
		message := strings.TrimSpace(cmp.Or(a.Reason, a.Tool+" needs your answer.") + "\n\n" + review(a.Display))
		result, err := session.Elicit(ctx, &mcp.ElicitParams{Message: message, RequestedSchema: f})
		if err != nil {
			return ferrule.Decision{}, fmt.Errorf("ask through the MCP client: %w", err)
		}
		if result.Action != "accept" || len(a.Questions) == 0 && result.Content["approve"] != true {
			return ferrule.Decision{Message: "the user declined it"}, nil
		}
		decision := ferrule.Decision{Allow: true, Answers: map[string]string{}}
		for i, q := range a.Questions {
			decision.Answers[q.Question], _ = result.Content[f.Required[i]].(string)
		}
		return decision, nil
	}
}

func review(d *ferrule.Display) string {
	if d == nil {
		return ""
	}
	return render.Screen{}.Display(d)
}
