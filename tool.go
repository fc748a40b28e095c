package ferrule

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/permission"
)

// A Tool is something that the model can call. Make one with [NewTool], or fill
// one in when its schema is known only at run time. Do not change it once an
// agent has used it.
type Tool struct {
	Name        string // up to 128 letters, digits, "_" and "-"
	Description string
	Schema      json.RawMessage // a JSON Schema of type object; nil means no arguments

	// ReadOnly promises that the tool changes nothing. Such calls need no
	// approval, run in parallel and are allowed in plan mode.
	ReadOnly bool

	// Access tells the policy which files, command or address a call would
	// touch. Tool, Input and ReadOnly are filled in for it. It may be nil.
	Access func(input json.RawMessage) permission.Request

	// Deferred keeps the tool out of the prompt until the model finds it by
	// search. The prompt lists only the categories.
	Deferred bool
	Category string

	// Guide is added to the system prompt, once however many tools carry it.
	Guide string

	// Run gets input that satisfies Schema, and should return when ctx ends.
	// An error's text goes to the model, which can try again.
	Run func(ctx context.Context, call *Call) (Output, error)

	compiled atomic.Value // a *jsonschema.Resolved, nil if Schema cannot be compiled
}

// An Output is what a tool returns: blocks for the model, and optionally a
// display for the person. A tool that finds many rows shows the person all of
// them and gives the model a preview with the true total.
type Output struct {
	Blocks  []llm.Block
	Display *Display
}

// TextOutput returns an output that holds only text.
func TextOutput(text string) Output { return Output{Blocks: []llm.Block{llm.Text(text)}} }

// A Toolset supplies tools that are found at run time, such as an MCP server's.
type Toolset interface {
	// Tools is called at the start of every turn, so it should keep what it
	// has found. Return the same definitions in the same order while nothing
	// has changed: any difference costs the session its prompt cache.
	Tools(ctx context.Context, p Principal) ([]*Tool, error)
}

// NewTool makes a tool from a function. In must be a struct: its fields are the
// arguments, required unless tagged omitempty or omitzero, and described by
// their jsonschema tags. An Out that is a string or an [Output] is used as it
// is, and any other is marshalled as JSON. [CallFrom] gives f the whole call.
//
// It panics if In has no JSON Schema.
func NewTool[In, Out any](name, description string, f func(context.Context, In) (Out, error)) *Tool {
	return &Tool{
		Name: name, Description: description, Schema: schemaFor[In](),
		Run: func(ctx context.Context, call *Call) (Output, error) {
			var in In
			if err := json.Unmarshal(call.Input, &in); err != nil {
				return Output{}, fmt.Errorf("invalid input: %w", err)
			}
			out, err := f(ctx, in)
			switch out := any(out).(type) {
			case Output:
				return out, err
			case string:
				return TextOutput(out), err
			}
			if err != nil {
				return Output{}, err
			}
			var text strings.Builder
			encoder := json.NewEncoder(&text)
			encoder.SetEscapeHTML(false)
			err = encoder.Encode(out)
			return TextOutput(strings.TrimSuffix(text.String(), "\n")), err
		},
	}
}

// Invoke runs the tool outside any session, with no model, policy or hooks.
// The input is still checked, and a panic becomes an error. Of call's fields,
// only Input is required.
func (t *Tool) Invoke(ctx context.Context, call Call) (Output, error) {
	call.Name = t.Name
	if len(call.Input) == 0 {
		call.Input = json.RawMessage("{}")
	}
	if call.Progress == nil {
		call.Progress = func(string) {}
	}
	if call.Scope == nil {
		call.Scope = new(Scope)
		defer call.Scope.Close()
	}
	if err := t.checkInput(call.Input); err != nil {
		return Output{}, err
	}
	return t.run(ctx, &call)
}

func (t *Tool) run(ctx context.Context, call *Call) (out Output, err error) {
	defer recoverAs(&err)
	return t.Run(context.WithValue(ctx, callKey{}, call), call)
}

func (t *Tool) spec() llm.ToolSpec {
	spec := llm.ToolSpec{Name: t.Name, Description: t.Description, Schema: t.Schema}
	if len(spec.Schema) == 0 {
		spec.Schema = json.RawMessage(`{"type":"object"}`)
	}
	return spec
}

func (t *Tool) checkInput(input json.RawMessage) error {
	schema, ok := t.compiled.Load().(*jsonschema.Resolved)
	if !ok {
		// An outside server's schema may use what we cannot compile, such as
		// JavaScript patterns. That server checks its own input.
		schema, _ = compileSchema(t.spec().Schema)
		t.compiled.Store(schema)
	}
	if schema == nil {
		return nil
	}
	if err := validate(schema, input); err != nil {
		return fmt.Errorf("invalid input: %w", err)
	}
	return nil
}

func (t *Tool) request(input json.RawMessage) permission.Request {
	var r permission.Request
	if t.Access != nil {
		r = t.Access(input)
	}
	r.Tool, r.Input, r.ReadOnly = t.Name, input, t.ReadOnly
	return r
}

func checkTools(tools []*Tool) error {
	seen := make(map[string]bool, len(tools))
	for _, t := range tools {
		switch {
		case t.Name == "" || len(t.Name) > 128 || strings.ContainsFunc(t.Name, isNotNameRune):
			return fmt.Errorf("tool %q: a name is 1 to 128 letters, digits, underscores and hyphens", t.Name)
		case t.Run == nil:
			return fmt.Errorf("tool %s has no Run function", t.Name)
		case seen[t.Name]:
			return fmt.Errorf("two tools are named %s", t.Name)
		}
		seen[t.Name] = true
	}
	return nil
}

func isNotNameRune(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_' && r != '-'
}

// readOnly marks one of the loop's own tools.
func readOnly(t *Tool) *Tool {
	t.ReadOnly = true
	return t
}
