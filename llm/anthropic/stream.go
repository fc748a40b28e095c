package anthropic

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/internal/wire"
)

// A part is a content block being streamed. Its deltas are set into the JSON
// that opened it, so fields and block types that we do not know survive.
type part struct {
	start     string
	text      strings.Builder // text, thinking or a tool's input
	signature strings.Builder
	citations []string
}

// readStream assembles a reply. A stream that ends before message_stop is an
// error, however cleanly it closed.
func readStream(events iter.Seq2[[]byte, error], emit func(llm.Delta)) (*llm.Response, error) {
	var (
		resp  llm.Response
		parts []*part
	)
	for data, err := range events {
		if err != nil {
			return nil, wire.Cut(err)
		}
		event := string(data)
		if !gjson.Valid(event) {
			return nil, &llm.Error{Kind: llm.Unavailable, Message: "the stream holds an event that is not JSON"}
		}
		delta := llm.Delta{Kind: llm.DeltaAlive}
		switch gjson.Get(event, "type").Str {
		case "content_block_delta":
			index := gjson.Get(event, "index").Int()
			if index < 0 || index >= int64(len(parts)) {
				return nil, &llm.Error{Kind: llm.Unavailable, Message: "the stream adds to a block that it never opened"}
			}
			delta = parts[index].add(gjson.Get(event, "delta"))
		case "content_block_start":
			parts = append(parts, &part{start: gjson.Get(event, "content_block").Raw})
		case "message_start":
			resp.ID = gjson.Get(event, "message.id").Str
			readUsage(gjson.Get(event, "message.usage"), &resp.Usage)
		case "message_delta":
			resp.Stop = cmp.Or(llm.StopReason(gjson.Get(event, "delta.stop_reason").Str), resp.Stop)
			details := gjson.Get(event, "delta.stop_details")
			resp.Detail = strings.Trim(details.Get("category").Str+": "+details.Get("explanation").Str, ": ")
			readUsage(gjson.Get(event, "usage"), &resp.Usage)
		case "error":
			return nil, streamError(gjson.Get(event, "error"))
		case "message_stop":
			if resp.Message, err = assemble(parts, resp.Stop); err != nil {
				return nil, &llm.Error{Kind: llm.Unavailable, Message: err.Error()}
			}
			return &resp, nil
		}
		emit(delta)
	}
	return nil, wire.Cut(nil)
}

// readUsage keeps the counts that an event leaves out; those it has are cumulative.
func readUsage(usage gjson.Result, u *llm.Usage) {
	for path, count := range map[string]*int{
		"input_tokens":                             &u.Input,
		"output_tokens":                            &u.Output,
		"cache_read_input_tokens":                  &u.CacheRead,
		"cache_creation_input_tokens":              &u.CacheWrite,
		"cache_creation.ephemeral_1h_input_tokens": &u.CacheWriteHour,
		"server_tool_use.web_search_requests":      &u.WebSearches,
	} {
		if value := usage.Get(path); value.Type == gjson.Number {
			*count = int(value.Int())
		}
	}
}

func (p *part) add(delta gjson.Result) llm.Delta {
	shown := llm.Delta{Kind: llm.DeltaAlive}
	switch delta.Get("type").Str {
	case "text_delta":
		shown = llm.Delta{Kind: llm.DeltaText, Text: delta.Get("text").Str}
	case "thinking_delta":
		shown = llm.Delta{Kind: llm.DeltaThinking, Text: delta.Get("thinking").Str}
	case "input_json_delta":
		p.text.WriteString(delta.Get("partial_json").Str)
	case "signature_delta":
		p.signature.WriteString(delta.Get("signature").Str)
	case "citations_delta":
		p.citations = append(p.citations, delta.Get("citation").Raw)
	case "compaction_delta":
		p.text.WriteString(delta.Get("content").Str)
	}
	p.text.WriteString(shown.Text)
	return shown
}

// assemble builds the message both ways: as Claude sent it, and as blocks.
func assemble(parts []*part, stop llm.StopReason) (llm.Message, error) {
	message := llm.Message{Role: llm.Assistant}
	cutShort := stop == llm.StopMaxTokens || stop == llm.StopContextFull || stop == llm.StopRefusal || stop == llm.StopBadSchema
	var native []string
	for i, p := range parts {
		raw, err := p.finish(cutShort && i == len(parts)-1)
		if err != nil {
			return message, fmt.Errorf("content block %d: %w", i, err)
		}
		if raw == "" {
			continue
		}
		native = append(native, raw)
		if block, ok := neutral(gjson.Parse(raw)); ok {
			message.Blocks = append(message.Blocks, block)
		}
	}
	if len(native) > 0 {
		// Marshalling gives the form that a store gives back, so a resumed
		// session sends the same bytes as one that never stopped.
		content, err := json.Marshal(json.RawMessage("[" + strings.Join(native, ",") + "]"))
		if err != nil {
			return message, err
		}
		message.Native = &llm.Native{Provider: provider, Content: content}
	}
	return message, nil
}

// finish returns the block's JSON, or "" for one that the API would not take
// back: empty text, or thinking or a provider-side call that was cut off.
func (p *part) finish(cut bool) (string, error) {
	start, text := gjson.Parse(p.start), p.text.String()
	switch kind := start.Get("type").Str; {
	case kind == "text":
		if text = start.Get("text").Str + text; text == "" {
			return "", nil
		}
		raw, err := sjson.Set(p.start, "text", text)
		if err != nil || len(p.citations) == 0 {
			return raw, err
		}
		return sjson.SetRaw(raw, "citations", "["+strings.Join(p.citations, ",")+"]")
	case kind == "thinking":
		signature := start.Get("signature").Str + p.signature.String()
		if cut && signature == "" {
			return "", nil
		}
		raw, err := sjson.Set(p.start, "thinking", start.Get("thinking").Str+text)
		if err != nil {
			return "", err
		}
		return sjson.Set(raw, "signature", signature)
	case kind == "server_tool_use" && cut:
		return "", nil
	case text == "":
		return p.start, nil
	case kind == "compaction":
		return sjson.Set(p.start, "content", text)
	case gjson.Valid(text):
		return sjson.SetRaw(p.start, "input", text)
	case cut:
		return p.start, nil // the loop never runs a call from a reply that was cut short
	default:
		return "", fmt.Errorf("the input of a %s block is not JSON", kind)
	}
}

func neutral(block gjson.Result) (llm.Block, bool) {
	switch block.Get("type").Str {
	case "text":
		b := llm.Text(block.Get("text").Str)
		for _, citation := range block.Get("citations").Array() {
			if url := citation.Get("url").Str; url != "" {
				b.Sources = append(b.Sources, llm.Source{Title: citation.Get("title").Str, URL: url})
			}
		}
		return b, true
	case "thinking":
		text := block.Get("thinking").Str
		return llm.Block{Kind: llm.BlockThinking, Text: text}, text != ""
	case "tool_use":
		input := json.RawMessage(cmp.Or(block.Get("input").Raw, "{}"))
		return llm.Block{Kind: llm.BlockToolCall, ID: block.Get("id").Str, Name: block.Get("name").Str, Input: input}, true
	}
	return llm.Block{}, false
}
