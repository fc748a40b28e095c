package llmtest

import (
	"bytes"
	"encoding/json"

	"github.com/ferrule/ferrule/llm"
)

// A request is a Messages request, read apart from any client's own types so
// that the two cannot share a mistake.
type request struct {
	Model     string    `json:"model"`
	MaxTokens int       `json:"max_tokens"`
	Stream    bool      `json:"stream"`
	System    content   `json:"system"`
	Tools     []block   `json:"tools"`
	Messages  []message `json:"messages"`
	Thinking  struct {
		Type    string `json:"type"`
		Budget  int    `json:"budget_tokens"`
		Display string `json:"display"`
	} `json:"thinking"`
	ToolChoice struct {
		Type string `json:"type"`
		Name string `json:"name"`
	} `json:"tool_choice"`
	OutputConfig struct {
		Effort string `json:"effort"`
		Format struct {
			Type   string          `json:"type"`
			Schema json.RawMessage `json:"schema"`
		} `json:"format"`
	} `json:"output_config"`
	Metadata      json.RawMessage `json:"metadata"`
	StopSequences []string        `json:"stop_sequences"`

	info     llm.Info
	prefixes []prefix // one for each tool, system block and message block, in that order
}

type message struct {
	Role    llm.Role `json:"role"`
	Content content  `json:"content"`
}

// content is a list of blocks, or a string that stands for one text block.
type content []block

func (c *content) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte(`"`)) {
		data = []byte(`[{"type":"text","text":` + string(data) + `}]`)
	}
	return json.Unmarshal(data, (*[]block)(c))
}

// A block is a content block or a tool definition.
type block struct {
	Type        string          `json:"type"`
	Text        string          `json:"text"`
	Thinking    string          `json:"thinking"`
	Signature   string          `json:"signature"`
	ID          string          `json:"id"`
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Input       json.RawMessage `json:"input"`
	InputSchema json.RawMessage `json:"input_schema"`
	ToolUseID   string          `json:"tool_use_id"`
	Content     content         `json:"content"`
	IsError     bool            `json:"is_error"`
	Source      struct {
		MediaType string `json:"media_type"`
		Data      []byte `json:"data"`
	} `json:"source"`
	Cache *struct {
		Type string `json:"type"`
		TTL  string `json:"ttl"`
	} `json:"cache_control"`
	llm.WebSearch
	AllowedCallers []string `json:"allowed_callers"`
}

func parseRequest(body []byte) (*request, *llm.Error) {
	var req request
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields() // temperature, top_p and top_k among them
	if err := decoder.Decode(&req); err != nil {
		return nil, invalid("%v", err)
	}
	var known bool
	if req.info, known = llm.Lookup(req.Model); !known || req.info.ID != req.Model {
		return nil, &llm.Error{Kind: llm.NoSuchModel, Message: "model: " + req.Model}
	}
	req.hashPrefixes()
	for _, check := range []func() *llm.Error{req.checkParameters, req.checkTools, req.checkMessages, req.checkCacheMarkers, req.checkSignatures} {
		if failure := check(); failure != nil {
			return nil, failure
		}
	}
	return &req, nil
}

// neutral returns the request as a Respond function sees it.
func (r *request) neutral() *llm.Request {
	req := &llm.Request{System: llm.TextOf(r.System.neutral()), Format: r.OutputConfig.Format.Schema}
	for _, tool := range r.Tools {
		if tool.Name == "web_search" && tool.Type != "" {
			req.WebSearch = &tool.WebSearch
		} else {
			req.Tools = append(req.Tools, llm.ToolSpec{Name: tool.Name, Description: tool.Description, Schema: tool.InputSchema})
		}
	}
	for _, m := range r.Messages {
		req.Messages = append(req.Messages, llm.Message{Role: m.Role, Blocks: m.Content.neutral()})
	}
	return req
}

func (c content) neutral() []llm.Block {
	var blocks []llm.Block
	for _, b := range c {
		blocks = append(blocks, llm.Block{
			Kind: llm.BlockKind(b.Type), Text: b.Text + b.Thinking, ID: b.ID + b.ToolUseID, Name: b.Name, Input: b.Input,
			Content: b.Content.neutral(), IsError: b.IsError, MediaType: b.Source.MediaType, Data: b.Source.Data,
		})
	}
	return blocks
}
