package telemetry

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.opentelemetry.io/otel/attribute"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/agentfile"
	"github.com/ferrule/ferrule/internal/redact"
	"github.com/ferrule/ferrule/llm"
)

// maxText keeps a batch of spans under the size that collectors accept.
const maxText = 16 << 10

// content prepares a conversation's words to leave the process.
type content struct {
	secrets  *redact.Redactor
	patterns []*regexp.Regexp
}

func newContent(file *agentfile.File) *content {
	c := &content{secrets: redact.New(file.Secrets()...)}
	for _, pattern := range file.Observability.Traces.RedactionPatterns {
		c.patterns = append(c.patterns, regexp.MustCompile(pattern)) // the loader has compiled it
	}
	return c
}

func (c *content) mask(text string) string {
	text = c.secrets.String(text)
	for _, pattern := range c.patterns {
		text = pattern.ReplaceAllLiteralString(text, redact.Mask)
	}
	return strings.ToValidUTF8(text, "\uFFFD") // or OTLP refuses the whole batch
}

// text masks and only then cuts, because half a secret matches no pattern.
func (c *content) text(text string) string {
	if text = c.mask(text); len(text) > maxText {
		return fmt.Sprintf("%s… (%d bytes in all)", strings.ToValidUTF8(text[:maxText], ""), len(text))
	}
	return text
}

// input masks a tool's input value by value, where no escape can hide a match,
// and then whole, for patterns that take in a key.
func (c *content) input(input json.RawMessage) string {
	var value any
	decoder := json.NewDecoder(bytes.NewReader(input))
	decoder.UseNumber()
	if decoder.Decode(&value) != nil {
		return c.text(string(input))
	}
	return c.text(marshal(c.maskValues(value)))
}

func (c *content) maskValues(value any) any {
	switch v := value.(type) {
	case string:
		return c.mask(v)
	case []any:
		for i := range v {
			v[i] = c.maskValues(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = c.maskValues(v[key])
		}
	}
	return value
}

// inputValue is input for use inside other JSON: an object if it still is one.
func (c *content) inputValue(input json.RawMessage) any {
	text := c.input(input)
	if json.Valid([]byte(text)) {
		return json.RawMessage(text)
	}
	return text
}

func marshal(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // only JSON's own types reach here
	return strings.TrimSuffix(text.String(), "\n")
}

// attributes returns what was said in a step that has ended.
func (c *content) attributes(step *ferrule.Step, within *invocation) []attribute.KeyValue {
	const input, output attribute.Key = "gen_ai.input.messages", "gen_ai.output.messages"
	switch step.Kind {
	case ferrule.StepTool:
		return []attribute.KeyValue{
			attribute.String("gen_ai.tool.call.arguments", c.input(step.Call.Input)),
			attribute.String("gen_ai.tool.call.result", c.text(step.Call.Text())),
		}
	case ferrule.StepModel:
		// Earlier spans hold the earlier messages. Repeating them would grow as the square of a conversation.
		fresh := step.Request.Messages
		for i, m := range slices.Backward(fresh) {
			if m.Role == llm.Assistant {
				fresh = fresh[i+1:]
				break
			}
		}
		attrs := []attribute.KeyValue{input.String(c.messages("", fresh...))}
		if step.Reply != nil {
			attrs = append(attrs, output.String(c.messages(step.Reply.Stop, step.Reply.Message)))
		}
		return attrs
	default:
		answer := llm.Message{Role: llm.Assistant, Blocks: []llm.Block{llm.Text(step.Result.Text)}}
		return []attribute.KeyValue{
			attribute.String("gen_ai.system_instructions", marshal([]part{{Type: "text", Content: c.text(step.Agent.System)}})),
			input.String(c.messages("", within.prompts...)),
			output.String(c.messages(step.Result.Stop, answer)),
		}
	}
}

// A message and its parts follow the schemas of the GenAI conventions.
type message struct {
	Role         llm.Role       `json:"role"`
	Parts        []part         `json:"parts"`
	FinishReason llm.StopReason `json:"finish_reason,omitempty"`
}

type part struct {
	Type      string `json:"type"`
	Content   string `json:"content,omitempty"`
	ID        string `json:"id,omitempty"`
	Name      string `json:"name,omitempty"`
	Arguments any    `json:"arguments,omitempty"`
	Response  string `json:"response,omitempty"`
	MediaType string `json:"mime_type,omitempty"`
}

func (c *content) messages(stop llm.StopReason, messages ...llm.Message) string {
	all := make([]message, len(messages))
	for i, m := range messages {
		all[i] = message{Role: m.Role, Parts: make([]part, len(m.Blocks)), FinishReason: stop}
		for j, block := range m.Blocks {
			all[i].Parts[j] = c.part(block)
		}
	}
	return marshal(all)
}

func (c *content) part(b llm.Block) part {
	switch b.Kind {
	case llm.BlockText:
		return part{Type: "text", Content: c.text(b.Text)}
	case llm.BlockThinking:
		return part{Type: "reasoning", Content: c.text(b.Text)}
	case llm.BlockToolCall:
		return part{Type: "tool_call", ID: b.ID, Name: b.Name, Arguments: c.inputValue(b.Input)}
	case llm.BlockToolResult:
		return part{Type: "tool_call_response", ID: b.ID, Response: c.text(llm.TextOf(b.Content))}
	default: // a file cannot be masked, so it stays here
		return part{Type: string(b.Kind), MediaType: b.MediaType}
	}
}
