package openai

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/ferrule/ferrule/internal/sse"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/internal/wire"
)

// A reply is a completion being streamed.
type reply struct {
	id, finish              string
	text, thinking, refusal strings.Builder
	wantsThinkingBack       bool // servers that send reasoning_content expect it again
	calls                   []*call
	usage                   llm.Usage
}

type call struct {
	index           int64
	id, name, extra string
	arguments       strings.Builder
}

// read takes in a stream. One that ends with no finish reason is an error,
// however cleanly it closed.
func (r *reply) read(body io.Reader, emit func(llm.Delta)) error {
	for data, err := range sse.Data(body) {
		if err != nil {
			return wire.Cut(err)
		}
		chunk := string(data)
		if chunk == "[DONE]" {
			break
		}
		if !gjson.Valid(chunk) {
			return &llm.Error{Kind: llm.Unavailable, Message: "the stream holds an event that is not JSON"}
		}
		if failure := gjson.Get(chunk, "error"); failure.Type != gjson.Null {
			return streamError(failure)
		}
		r.add(gjson.Parse(chunk), emit)
	}
	if r.finish == "" {
		return wire.Cut(nil)
	}
	return nil
}

func (r *reply) add(chunk gjson.Result, emit func(llm.Delta)) {
	r.id = cmp.Or(r.id, chunk.Get("id").Str)
	if usage := chunk.Get("usage"); usage.IsObject() {
		cached := int(usage.Get("prompt_tokens_details.cached_tokens").Int())
		r.usage = llm.Usage{Input: int(usage.Get("prompt_tokens").Int()) - cached, CacheRead: cached, Output: int(usage.Get("completion_tokens").Int())}
	}
	choice := chunk.Get("choices.0")
	r.finish = cmp.Or(choice.Get("finish_reason").Str, r.finish)

	delta := choice.Get("delta")
	reasoning := delta.Get("reasoning_content").Str
	r.wantsThinkingBack = r.wantsThinkingBack || reasoning != ""
	if text := cmp.Or(reasoning, delta.Get("reasoning").Str); text != "" {
		r.thinking.WriteString(text)
		emit(llm.Delta{Kind: llm.DeltaThinking, Text: text})
	}
	if text := delta.Get("content").Str; text != "" {
		r.text.WriteString(text)
		emit(llm.Delta{Kind: llm.DeltaText, Text: text})
	} else {
		emit(llm.Delta{Kind: llm.DeltaAlive})
	}
	r.refusal.WriteString(delta.Get("refusal").Str)
	for _, part := range delta.Get("tool_calls").Array() {
		c := r.call(part.Get("index").Int(), part.Get("id").Str)
		c.name, c.extra = cmp.Or(c.name, part.Get("function.name").Str), cmp.Or(c.extra, part.Get("extra_content").Raw)
		c.arguments.WriteString(part.Get("function.arguments").String())
	}
}

// call finds the call that a fragment belongs to. Some servers give every call
// the same index, and then a new ID marks a new call.
func (r *reply) call(index int64, id string) *call {
	for _, c := range slices.Backward(r.calls) {
		if c.index == index && (id == "" || id == c.id) {
			return c
		}
	}
	r.calls = append(r.calls, &call{index: index, id: id})
	return r.calls[len(r.calls)-1]
}

func (r *reply) response(m *Model, tools []llm.ToolSpec) (*llm.Response, error) {
	resp := &llm.Response{ID: r.id, Model: m.Name, Usage: r.usage, Stop: llm.StopEnd, Message: llm.Message{Role: llm.Assistant}}
	switch {
	case r.finish == "error":
		return nil, &llm.Error{Kind: llm.Unavailable, Message: "the reply ended with an error"}
	case r.finish == "content_filter", r.refusal.Len() > 0:
		resp.Stop, resp.Detail = llm.StopRefusal, cmp.Or(r.refusal.String(), "content filter")
	case r.finish == "length":
		resp.Stop = llm.StopMaxTokens
	case len(r.calls) > 0: // some servers say "stop" here too
		resp.Stop = llm.StopToolUse
	}

	message := &resp.Message
	if r.thinking.Len() > 0 {
		message.Blocks = append(message.Blocks, llm.Block{Kind: llm.BlockThinking, Text: r.thinking.String()})
	}
	if r.text.Len() > 0 {
		message.Blocks = append(message.Blocks, llm.Text(r.text.String()))
	}
	for _, c := range r.calls {
		message.Blocks = append(message.Blocks, c.block(tools))
	}

	native, differs := assistantMessage(*message), r.wantsThinkingBack
	if r.wantsThinkingBack {
		native.Reasoning = r.thinking.String()
	}
	for i, c := range r.calls {
		native.Calls[i].Extra, differs = json.RawMessage(c.extra), differs || c.extra != ""
	}
	if differs {
		content, err := json.Marshal(native)
		if err != nil {
			return nil, err
		}
		message.Native = &llm.Native{Provider: m.author(), Content: content}
	}
	return resp, nil
}

func (c *call) block(tools []llm.ToolSpec) llm.Block {
	b := llm.Block{Kind: llm.BlockToolCall, ID: c.id, Name: c.name}
	if b.ID == "" {
		b.ID = "call_" + rand.Text()
	}
	if i := slices.IndexFunc(tools, func(t llm.ToolSpec) bool { return shorten(t.Name) == c.name }); i >= 0 {
		b.Name = tools[i].Name
	}
	arguments := cmp.Or(strings.TrimSpace(c.arguments.String()), "{}")
	if b.Input = json.RawMessage(arguments); !json.Valid(b.Input) {
		// As a string it fails the tool's schema, and the model gets to try again.
		b.Input, _ = json.Marshal(arguments)
	}
	return b
}
