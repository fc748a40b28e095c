package llmtest

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/ferrule/ferrule/llm"
)

// A ChatAPI is a fake Chat Completions API whose replies come from a [Model].
// Like an [API], it streams, and answers 400 to what OpenAI documents as
// invalid: unknown fields, tool calls with no result, long tool names and
// strict schemas that are not closed.
type ChatAPI struct {
	Model *Model
	Key   string // the only key accepted; empty means that none is needed
}

// ServeHTTP answers POST /v1/chat/completions and GET /v1/models.
func (a *ChatAPI) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch sent := r.Header.Get("Authorization"); {
	case a.Key != "" && sent != "Bearer "+a.Key:
		writeChatError(w, &llm.Error{Kind: llm.Unauthorized, Message: "Incorrect API key provided: " + strings.TrimPrefix(sent, "Bearer ")})
	case r.Method == http.MethodPost && r.URL.Path == "/v1/chat/completions":
		a.complete(w, r)
	case r.Method == http.MethodGet && r.URL.Path == "/v1/models":
		writeJSON(w, http.StatusOK, object{"object": "list", "data": []object{{"object": "model", "id": a.Model.Info().ID}}})
	default:
		writeChatError(w, &llm.Error{Kind: llm.NoSuchModel, Message: "Invalid URL"})
	}
}

func (a *ChatAPI) complete(w http.ResponseWriter, r *http.Request) {
	var chat chatRequest
	req, failure := chat.read(r.Body)
	if failure != nil {
		writeChatError(w, failure)
		return
	}
	reply, id := a.Model.next(req)
	blocks, err := reply.blocks(id)
	if err != nil {
		reply = Reply{Err: invalid("%v", err)}
	}
	if reply.Err != nil && reply.Text == "" {
		writeChatError(w, reply.Err)
		return
	}

	w.Header().Set("Content-Type", "text/event-stream")
	send := func(chunk object) {
		data, _ := json.Marshal(chunk)
		_, _ = fmt.Fprintf(w, "data: %s\n\n", data) // a client that has gone ends the reply through its context
		_ = http.NewResponseController(w).Flush()
	}
	delta := func(d object, finish any) {
		send(object{"id": "chatcmpl-" + id, "usage": nil, "choices": []object{{"index": 0, "delta": d, "finish_reason": finish}}})
	}
	delta(object{"role": "assistant", "content": "", "refusal": nil}, nil)
	if reply.Thinking != "" {
		delta(object{"reasoning_content": reply.Thinking}, nil)
	}
	err = reply.speak(r.Context(), func(word string) { delta(object{"content": word}, nil) })
	if reply.Err != nil {
		send(chatError(reply.Err))
	}
	if err != nil || reply.Err != nil || reply.Cut {
		return
	}
	calls := llm.Message{Blocks: blocks}.ToolCalls()
	for i, call := range calls {
		input := []rune(string(call.Input))
		delta(object{"tool_calls": []object{{
			"index": i, "id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": string(input[:len(input)/2])},
		}}}, nil)
		if reply.Stop != llm.StopMaxTokens || i < len(calls)-1 {
			delta(object{"tool_calls": []object{{"index": i, "function": object{"arguments": string(input[len(input)/2:])}}}}, nil)
		}
	}
	finishes := map[llm.StopReason]string{llm.StopToolUse: "tool_calls", llm.StopMaxTokens: "length", llm.StopRefusal: "content_filter"}
	delta(object{}, cmp.Or(finishes[reply.stop()], "stop"))
	if chat.StreamOptions.IncludeUsage {
		usage := cmp.Or(reply.Usage, &llm.Usage{Input: tokens(int(r.ContentLength)), Output: tokens(size(blocks))})
		send(object{"choices": []any{}, "usage": object{
			"prompt_tokens": usage.Prompt(), "completion_tokens": usage.Output,
			"prompt_tokens_details": object{"cached_tokens": usage.CacheRead},
		}})
	}
	_, _ = io.WriteString(w, "data: [DONE]\n\n")
}

type chatRequest struct {
	Model         string
	Stream        bool
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	MaxTokens           int `json:"max_tokens"`
	MaxCompletionTokens int `json:"max_completion_tokens"`
	Temperature         float64
	TopP                float64 `json:"top_p"`
	Effort              string  `json:"reasoning_effort"`
	Format              struct {
		Type   string
		Schema struct {
			Name   string
			Strict bool
			Schema json.RawMessage
		} `json:"json_schema"`
	} `json:"response_format"`
	Tools    []chatTool
	Messages []chatMessage
}

type chatTool struct {
	ID, Type string
	Function struct {
		Name, Description, Arguments string
		Parameters                   json.RawMessage
	}
}

type chatMessage struct {
	Role      string
	Content   json.RawMessage
	Reasoning string     `json:"reasoning_content"`
	Calls     []chatTool `json:"tool_calls"`
	CallID    string     `json:"tool_call_id"`
}

// read checks a request, and returns it as a Respond function sees it.
func (c *chatRequest) read(body io.Reader) (*llm.Request, *llm.Error) {
	decoder := json.NewDecoder(body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(c); err != nil {
		return nil, invalid("%v", err)
	}
	if c.Model == "" || !c.Stream || len(c.Messages) == 0 {
		return nil, invalid("this fake needs a model, messages and stream")
	}
	req := &llm.Request{Format: c.Format.Schema.Schema}
	var root struct{ Type, AdditionalProperties any }
	_ = json.Unmarshal(req.Format, &root) // a bad one has no type
	if req.Format != nil && (root.Type != "object" || c.Format.Schema.Strict && root.AdditionalProperties != false) {
		return nil, invalid("Invalid schema for response_format")
	}
	for _, tool := range c.Tools {
		f := tool.Function
		var schema struct{ Properties object }
		if json.Unmarshal(f.Parameters, &schema) != nil || schema.Properties == nil || len(f.Name) > 64 || !namePattern().MatchString(f.Name) {
			return nil, invalid("Invalid name or schema for function %q", f.Name)
		}
		req.Tools = append(req.Tools, llm.ToolSpec{Name: f.Name, Description: f.Description, Schema: f.Parameters})
	}
	return req, c.readMessages(req)
}

func (c *chatRequest) readMessages(req *llm.Request) *llm.Error {
	var unanswered []string
	for i, m := range c.Messages {
		blocks := m.blocks()
		at := slices.Index(unanswered, m.CallID)
		switch {
		case m.Role == "tool" && (at < 0 || len(blocks) != 1 || blocks[0].Kind != llm.BlockText):
			return invalid("messages.%d: a tool message must be text that answers a preceding tool call", i)
		case m.Role == "tool":
			unanswered = slices.Delete(unanswered, at, at+1)
			if c.Messages[i-1].Role != "tool" {
				req.Messages = append(req.Messages, llm.Message{Role: llm.User})
			}
			results := &req.Messages[len(req.Messages)-1]
			results.Blocks = append(results.Blocks, llm.Block{Kind: llm.BlockToolResult, ID: m.CallID, Content: blocks})
		case len(unanswered) > 0:
			return invalid("messages.%d: tool calls must be followed by tool messages: %s", i, strings.Join(unanswered, ", "))
		case m.Role == "system":
			req.System = llm.TextOf(blocks)
		default:
			for _, call := range m.Calls {
				unanswered = append(unanswered, call.ID)
				blocks = append(blocks, llm.Block{Kind: llm.BlockToolCall, ID: call.ID, Name: call.Function.Name, Input: []byte(call.Function.Arguments)})
			}
			req.Messages = append(req.Messages, llm.Message{Role: llm.Role(m.Role), Blocks: blocks})
		}
	}
	if len(unanswered) > 0 {
		return invalid("messages: tool calls must be followed by tool messages: %s", strings.Join(unanswered, ", "))
	}
	return nil
}

func (m chatMessage) blocks() []llm.Block {
	var text string
	if json.Unmarshal(m.Content, &text) == nil {
		return []llm.Block{llm.Text(text)}
	}
	var parts []struct {
		Text  string
		Image struct{ URL string } `json:"image_url"`
	}
	_ = json.Unmarshal(m.Content, &parts) // anything else has no content
	var blocks []llm.Block
	for _, part := range parts {
		block := llm.Text(part.Text)
		if mediaType, encoded, ok := strings.Cut(strings.TrimPrefix(part.Image.URL, "data:"), ";base64,"); ok {
			data, _ := base64.StdEncoding.DecodeString(encoded)
			block = llm.Image(mediaType, data)
		}
		blocks = append(blocks, block)
	}
	return blocks
}

func chatError(e *llm.Error) object {
	codes := map[llm.ErrorKind]string{
		llm.TooLong: "context_length_exceeded", llm.RateLimited: "rate_limit_exceeded", llm.Overloaded: "server_is_overloaded",
		llm.Unauthorized: "invalid_api_key", llm.NoSuchModel: "model_not_found",
	}
	return object{"error": object{"message": cmp.Or(e.Message, string(e.Kind)), "code": codes[e.Kind]}}
}

func writeChatError(w http.ResponseWriter, e *llm.Error) {
	status, _ := wireError(e)
	if e.Kind == llm.Overloaded {
		status = http.StatusServiceUnavailable
	}
	w.Header().Set("Retry-After-Ms", fmt.Sprint(e.RetryAfter.Milliseconds()))
	writeJSON(w, cmp.Or(e.Status, status), chatError(e))
}
