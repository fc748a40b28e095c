package anthropic

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	"github.com/ferrule/ferrule/llm"
)

// wireRequest is a request but for its messages, which encode splices in.
type wireRequest struct {
	Model        string        `json:"model"`
	MaxTokens    int           `json:"max_tokens"`
	Stream       bool          `json:"stream"`
	Thinking     *wireThinking `json:"thinking,omitempty"`
	OutputConfig wireOutput    `json:"output_config,omitzero"`
	Tools        []any         `json:"tools,omitempty"`
	System       []wireBlock   `json:"system,omitempty"`
}

type wireThinking struct {
	Type    string `json:"type"`
	Budget  int    `json:"budget_tokens,omitempty"`
	Display string `json:"display,omitempty"`
}

type wireOutput struct {
	Effort string      `json:"effort,omitempty"`
	Format *wireFormat `json:"format,omitempty"`
}

type wireFormat struct {
	Type   string `json:"type"`
	Schema any    `json:"schema"`
}

type wireWebSearch struct {
	Type           string   `json:"type"`
	Name           string   `json:"name"`
	AllowedCallers []string `json:"allowed_callers"`
	*llm.WebSearch
}

type wireBlock struct {
	Type      string          `json:"type"`
	Text      string          `json:"text,omitempty"`
	Source    *wireSource     `json:"source,omitempty"`
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Input     json.RawMessage `json:"input,omitempty"`
	ToolUseID string          `json:"tool_use_id,omitempty"`
	Content   []wireBlock     `json:"content,omitempty"`
	IsError   bool            `json:"is_error,omitempty"`
	Cache     *wireCache      `json:"cache_control,omitempty"`
}

type wireSource struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

type wireCache struct {
	Type string `json:"type"`
	TTL  string `json:"ttl,omitempty"`
}

// unknownMaxOutput suits any model that the table lacks: the API requires a
// limit, and rejects one above the model's own.
const unknownMaxOutput = 32_000

func (m *Model) encode(req *llm.Request, info llm.Info) ([]byte, error) {
	cache := &wireCache{Type: "ephemeral"}
	if m.CacheForAnHour {
		cache.TTL = "1h"
	}
	limit := cmp.Or(info.MaxOutput, m.MaxTokens, unknownMaxOutput)
	wire := wireRequest{Model: info.ID, MaxTokens: min(cmp.Or(m.MaxTokens, limit), limit), Stream: true}
	wire.Thinking = m.thinking(info.Thinking, wire.MaxTokens)
	if info.Effort || info.Thinking == llm.ThinkingUnknown {
		wire.OutputConfig.Effort = m.Effort
	}
	if req.Format != nil {
		schema, err := enforceable(req.Format)
		if err != nil {
			return nil, err
		}
		if schema != nil {
			wire.OutputConfig.Format = &wireFormat{Type: "json_schema", Schema: schema}
		}
	}
	for i := range req.Tools {
		wire.Tools = append(wire.Tools, &req.Tools[i])
	}
	if req.WebSearch != nil {
		wire.Tools = append(wire.Tools, wireWebSearch{"web_search_20260318", "web_search", []string{"direct"}, req.WebSearch})
	}
	if strings.TrimSpace(req.System) != "" {
		wire.System = []wireBlock{{Type: "text", Text: req.System, Cache: cache}}
	}
	body, err := json.Marshal(wire)
	if err != nil {
		return nil, err
	}
	body = append(body[:len(body)-1], `,"messages":`...)
	if body, err = appendMessages(body, req.Messages, cache); err != nil {
		return nil, err
	}
	return append(body, '}'), nil
}

// thinking asks for summaries wherever thinking is on, because the newest
// models put their narration between tool calls into thinking blocks.
func (m *Model) thinking(style llm.ThinkingStyle, maxTokens int) *wireThinking {
	const minBudget = 1024
	switch on, off := m.Thinking.On, m.Thinking.Off; {
	case style == llm.ThinkingBudget:
		if on && maxTokens > minBudget {
			return &wireThinking{Type: "enabled", Budget: min(max(cmp.Or(m.Thinking.Budget, 10_000), minBudget), maxTokens-1)}
		}
	case style == llm.ThinkingOptOut && off && m.Effort != "xhigh" && m.Effort != "max":
		return &wireThinking{Type: "disabled"}
	case on, style == llm.ThinkingOptOut, style == llm.ThinkingPermanent:
		return &wireThinking{Type: "adaptive", Display: "summarized"}
	}
	return nil
}

// appendMessages copies Claude's own messages byte for byte and encodes the rest.
func appendMessages(body []byte, messages []llm.Message, cache *wireCache) ([]byte, error) {
	tail, previousTail := breakpoints(messages)
	body = append(body, '[')
	written := 0
	for i, message := range messages {
		var content []byte
		if message.Native != nil && message.Native.Provider == provider {
			content = message.Native.Content
		} else {
			blocks := wireBlocks(message.Blocks)
			if len(blocks) == 0 {
				continue // the API rejects a message with no content
			}
			if i == tail || i == previousTail {
				blocks[len(blocks)-1].Cache = cache
			}
			var err error
			if content, err = json.Marshal(blocks); err != nil {
				return nil, err
			}
		}
		if written++; written > 1 {
			body = append(body, ',')
		}
		body = append(append(append(body, `{"role":"`...), message.Role...), `","content":`...)
		body = append(append(body, content...), '}')
	}
	if written == 0 {
		return nil, errors.New("the conversation is empty")
	}
	return append(body, ']'), nil
}

// breakpoints returns the last user message, and the one that ended the
// request before. The API looks back only 20 blocks from a marker, so without
// the second a step with many parallel calls would miss the cache.
func breakpoints(messages []llm.Message) (tail, previousTail int) {
	tail = -1
	for i := len(messages) - 1; i >= 0; i-- {
		switch {
		case messages[i].Role != llm.User:
		case tail < 0:
			tail = i
		case messages[i+1].Role == llm.Assistant:
			return tail, i
		}
	}
	return tail, -1
}

// wireBlocks leaves out what the API would reject: blank text, and thinking
// that has lost its signature.
func wireBlocks(blocks []llm.Block) []wireBlock {
	wire := make([]wireBlock, 0, len(blocks))
	for _, b := range blocks {
		w := wireBlock{Type: string(b.Kind)}
		switch b.Kind {
		case llm.BlockText:
			if w.Text = b.Text; strings.TrimSpace(b.Text) == "" {
				continue
			}
		case llm.BlockImage, llm.BlockDocument:
			w.Source = &wireSource{Type: "base64", MediaType: b.MediaType, Data: b.Data}
		case llm.BlockToolCall:
			w.ID, w.Name, w.Input = wireID(b.ID), b.Name, b.Input
			if !isObject(b.Input) {
				w.Input = json.RawMessage("{}")
			}
		case llm.BlockToolResult:
			w.ToolUseID, w.Content, w.IsError = wireID(b.ID), wireBlocks(b.Content), b.IsError
		default:
			continue
		}
		wire = append(wire, w)
	}
	return wire
}

func isObject(value []byte) bool { return len(value) > 0 && value[0] == '{' }

// wireID fits another provider's call ID to the characters that Claude allows.
func wireID(id string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, id)
}
