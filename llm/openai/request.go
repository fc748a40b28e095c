package openai

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/ferrule/ferrule/llm"
)

type chatRequest struct {
	Model         string `json:"model"`
	Stream        bool   `json:"stream"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	MaxTokens           int         `json:"max_tokens,omitempty"`
	MaxCompletionTokens int         `json:"max_completion_tokens,omitempty"`
	Temperature         *float64    `json:"temperature,omitempty"`
	TopP                *float64    `json:"top_p,omitempty"`
	Effort              string      `json:"reasoning_effort,omitempty"`
	Format              *chatFormat `json:"response_format,omitempty"`
	Tools               []chatTool  `json:"tools,omitempty"`
	Messages            []any       `json:"messages"`
}

type chatFormat struct {
	Type   string `json:"type"`
	Schema struct {
		Name   string          `json:"name"`
		Strict bool            `json:"strict"`
		Schema json.RawMessage `json:"schema"`
	} `json:"json_schema"`
}

// A chatTool is a tool's definition or a call to it.
type chatTool struct {
	ID       string `json:"id,omitempty"`
	Type     string `json:"type"`
	Function struct {
		Name        string          `json:"name"`
		Description string          `json:"description,omitempty"`
		Parameters  json.RawMessage `json:"parameters,omitempty"`
		Arguments   string          `json:"arguments,omitempty"`
	} `json:"function"`
	Extra json.RawMessage `json:"extra_content,omitempty"` // where Gemini signs its reasoning
}

type chatMessage struct {
	Role      string     `json:"role"`
	Content   any        `json:"content"` // a string, or parts
	Reasoning string     `json:"reasoning_content,omitempty"`
	Calls     []chatTool `json:"tool_calls,omitempty"`
	CallID    string     `json:"tool_call_id,omitempty"`
}

type object = map[string]any

func (m *Model) encode(req *llm.Request) *chatRequest {
	chat := &chatRequest{Model: m.Name, Stream: true, Effort: m.Effort, MaxTokens: m.MaxTokens}
	chat.StreamOptions.IncludeUsage = true
	if m.hosted() { // its reasoning models reject the older name, which is the only one that Ollama knows
		chat.MaxTokens, chat.MaxCompletionTokens = 0, m.MaxTokens
	}
	if takesSampling(m.Name) && !m.refusedSampling.Load() {
		chat.Temperature, chat.TopP = m.Temperature, m.TopP
	}
	// Other servers enforce a format with a grammar, under which the model can
	// no longer call a tool. The caller's own validation has to do there.
	if req.Format != nil && (m.hosted() || len(req.Tools) == 0) {
		if schema := gjson.ParseBytes(req.Format); schema.Get("type").Str == "object" {
			chat.Format = &chatFormat{Type: "json_schema"}
			chat.Format.Schema.Name, chat.Format.Schema.Strict, chat.Format.Schema.Schema = "answer", isStrict(schema), req.Format
		}
	}
	for _, spec := range req.Tools {
		tool := chatTool{Type: "function"}
		tool.Function.Name, tool.Function.Description, tool.Function.Parameters = shorten(spec.Name), spec.Description, spec.Schema
		if !gjson.GetBytes(spec.Schema, "properties").Exists() { // OpenAI insists on the key
			tool.Function.Parameters, _ = sjson.SetRawBytes(spec.Schema, "properties", []byte("{}")) // only a bad path can fail
		}
		chat.Tools = append(chat.Tools, tool)
	}
	if req.System != "" {
		chat.Messages = append(chat.Messages, chatMessage{Role: "system", Content: req.System})
	}
	var said []llm.Block // by the user since the last reply: many chat templates demand that roles alternate
	for i, message := range req.Messages {
		switch {
		case message.Role == llm.User:
			if said = append(said, message.Blocks...); i+1 == len(req.Messages) || req.Messages[i+1].Role != llm.User {
				chat.Messages, said = appendUser(chat.Messages, said), nil
			}
		case message.Native != nil && message.Native.Provider == m.author():
			chat.Messages = append(chat.Messages, message.Native.Content)
		default:
			chat.Messages = append(chat.Messages, assistantMessage(message))
		}
	}
	return chat
}

// author marks native messages, whose extra fields only the same model takes back.
func (m *Model) author() string { return m.Info().Provider + "/" + m.Name }

// takesSampling is false for the models known to reject temperature and top_p:
// OpenAI's reasoning models, and Claude behind a gateway.
func takesSampling(name string) bool {
	name = strings.ToLower(name[strings.LastIndex(name, "/")+1:])
	generation := func(prefix string, from byte) bool {
		rest, ok := strings.CutPrefix(name, prefix)
		return ok && rest != "" && from <= rest[0] && rest[0] <= '9'
	}
	return !generation("o", '1') && !generation("gpt-", '5') && !strings.Contains(name, "claude")
}

// isStrict reports whether OpenAI can enforce a schema as it stands: it uses
// only what strict mode knows, and every object is closed and requires all of
// its properties.
func isStrict(schema gjson.Result) bool {
	var children []gjson.Result
	for key, value := range schema.Map() {
		switch key {
		case "properties", "$defs", "definitions", "anyOf":
			value.ForEach(func(_, child gjson.Result) bool {
				children = append(children, child)
				return true
			})
		case "items":
			children = append(children, value)
		case "type", "required", "additionalProperties", "enum", "const", "title", "description", "$schema", "$ref",
			"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minItems", "maxItems":
		default:
			return false
		}
	}
	kind := schema.Get("type").Raw
	switch {
	case kind == "" && !schema.Get("anyOf").Exists() && !schema.Get("$ref").Exists(),
		strings.Contains(kind, "array") && !schema.Get("items").Exists(),
		strings.Contains(kind, "object") && schema.Get("additionalProperties").Type != gjson.False,
		len(schema.Get("required").Array()) != len(schema.Get("properties").Map()):
		return false
	}
	return !slices.ContainsFunc(children, func(child gjson.Result) bool { return !isStrict(child) })
}

// shorten fits a tool's name into the 64 characters that OpenAI allows.
func shorten(name string) string {
	if len(name) <= 64 {
		return name
	}
	return fmt.Sprintf("%s_%08x", name[:55], crc32.ChecksumIEEE([]byte(name)))
}

func assistantMessage(message llm.Message) chatMessage {
	out := chatMessage{Role: "assistant", Content: message.Text()}
	for _, b := range message.ToolCalls() {
		call := chatTool{ID: b.ID, Type: "function"}
		call.Function.Name, call.Function.Arguments = shorten(b.Name), "{}"
		if gjson.ParseBytes(b.Input).IsObject() { // local servers fail on anything else, for the rest of the session
			call.Function.Arguments = string(b.Input)
		}
		out.Calls = append(out.Calls, call)
	}
	return out
}

// appendUser adds a message for each tool result, and then one for the rest. A
// tool message holds only text, so a result's images move to that last one.
func appendUser(messages []any, blocks []llm.Block) []any {
	var (
		texts []string
		media []object
	)
	attach := func(b llm.Block) {
		if b.Data == nil {
			return
		}
		data := "data:" + b.MediaType + ";base64," + base64.StdEncoding.EncodeToString(b.Data)
		if b.Kind == llm.BlockImage {
			media = append(media, object{"type": "image_url", "image_url": object{"url": data}})
		} else {
			media = append(media, object{"type": "file", "file": object{"filename": "document.pdf", "file_data": data}})
		}
	}
	for _, b := range blocks {
		switch b.Kind {
		case llm.BlockText:
			texts = append(texts, b.Text)
		case llm.BlockToolResult:
			text, before := llm.TextOf(b.Content), len(media)
			for _, part := range b.Content {
				attach(part)
			}
			if len(media) > before {
				text += "\n(Its attachments are in the next user message.)"
			}
			if b.IsError {
				text = "Error: " + text
			}
			messages = append(messages, chatMessage{Role: "tool", CallID: b.ID, Content: text})
		default:
			attach(b)
		}
	}
	text := strings.Join(texts, "\n\n")
	switch {
	case media != nil && text != "":
		return append(messages, chatMessage{Role: "user", Content: append(media, object{"type": "text", "text": text})})
	case media != nil:
		return append(messages, chatMessage{Role: "user", Content: media})
	case text != "":
		return append(messages, chatMessage{Role: "user", Content: text})
	}
	return messages
}
