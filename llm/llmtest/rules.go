package llmtest

import (
	"bytes"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ferrule/ferrule/llm"
)

var namePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-zA-Z0-9_-]{1,128}$`) })

func (r *request) checkParameters() *llm.Error {
	style, thinking := r.info.Thinking, r.Thinking
	switch {
	case !r.Stream:
		return invalid("stream: this fake serves only streaming requests")
	case r.MaxTokens < 1 || r.MaxTokens > r.info.MaxOutput:
		return invalid("max_tokens: must be from 1 to %d for %s", r.info.MaxOutput, r.Model)
	case r.ToolChoice.Type == "any" || r.ToolChoice.Type == "tool":
		return invalid("tool_choice: forced tool use is not supported by this model")
	case r.OutputConfig.Effort != "" && !r.info.Effort:
		return invalid("output_config.effort: not supported by this model")
	case thinking.Type == "disabled" && style == llm.ThinkingPermanent,
		thinking.Type == "enabled" && style != llm.ThinkingBudget,
		thinking.Type == "adaptive" && style == llm.ThinkingBudget:
		return invalid("thinking.type: %q is not supported by this model", thinking.Type)
	case thinking.Type == "enabled" && (thinking.Budget < 1024 || thinking.Budget >= r.MaxTokens):
		return invalid("thinking.budget_tokens: must be at least 1024 and less than max_tokens")
	case len(r.prefixes) > 0 && r.prefixes[len(r.prefixes)-1].tokens > r.info.Context:
		return &llm.Error{Kind: llm.TooLong, Message: "over the context window"}
	case r.OutputConfig.Format.Schema != nil:
		var schema any
		_ = json.Unmarshal(r.OutputConfig.Format.Schema, &schema) // it was part of valid JSON
		return checkFormat(schema)
	}
	return nil
}

func checkFormat(node any) *llm.Error {
	schema, _ := node.(object)
	for _, key := range []string{"minimum", "maximum", "multipleOf", "minLength", "maxLength", "maxItems", "oneOf"} {
		if _, ok := schema[key]; ok {
			return invalid("output_config.format.schema: %q is not supported", key)
		}
	}
	if schema["type"] == "object" && schema["additionalProperties"] != false {
		return invalid("output_config.format.schema: objects need additionalProperties set to false")
	}
	children, _ := schema["anyOf"].([]any)
	properties, _ := schema["properties"].(object)
	children = slices.AppendSeq(children, maps.Values(properties))
	if items, ok := schema["items"]; ok {
		children = append(children, items)
	}
	for _, child := range children {
		if failure := checkFormat(child); failure != nil {
			return failure
		}
	}
	return nil
}

func (r *request) checkTools() *llm.Error {
	seen := map[string]bool{}
	for i, tool := range r.Tools {
		var schema struct{ Type, OneOf, AnyOf, AllOf any }
		_ = json.Unmarshal(tool.InputSchema, &schema) // a bad one has no type
		switch {
		case !namePattern().MatchString(tool.Name):
			return invalid("tools.%d.name: must match %s", i, namePattern())
		case seen[tool.Name]:
			return invalid("tools: tool names must be unique")
		case tool.Type == "" && schema.Type != "object":
			return invalid("tools.%d.input_schema.type: must be object", i)
		case schema.OneOf != nil || schema.AnyOf != nil || schema.AllOf != nil:
			return invalid("tools.%d.input_schema: does not support oneOf, allOf or anyOf at the top level", i)
		}
		seen[tool.Name] = true
	}
	return nil
}

func (r *request) checkMessages() *llm.Error {
	if len(r.Messages) == 0 {
		return invalid("messages: at least one message is required")
	}
	var unanswered []string
	for i, m := range r.Messages {
		if len(m.Content) == 0 {
			return invalid("messages.%d: all messages must have non-empty content", i)
		}
		var calls []string
		for j, b := range m.Content {
			if b.Type == "tool_result" {
				at := slices.Index(unanswered, b.ToolUseID)
				if at < 0 || m.Role != llm.User {
					return invalid("messages.%d.content.%d: tool_result %q has no tool_use in the previous message", i, j, b.ToolUseID)
				}
				unanswered = slices.Delete(unanswered, at, at+1)
			} else if len(unanswered) > 0 {
				break
			}
			switch {
			case slices.ContainsFunc(append(content{b}, b.Content...), isBlankText):
				return invalid("messages.%d.content.%d: text content blocks must contain non-whitespace text", i, j)
			case b.IsError && len(b.Content) == 0:
				return invalid("messages.%d.content.%d: content cannot be empty if is_error is true", i, j)
			case b.Type == "document" && m.Role == llm.Assistant:
				return invalid("messages.%d.content.%d: assistant messages cannot hold documents", i, j)
			case b.Type == "tool_use" && (!namePattern().MatchString(b.ID) || !bytes.HasPrefix(b.Input, []byte("{"))):
				return invalid("messages.%d.content.%d: tool_use needs a valid id and an object as input", i, j)
			case b.Type == "tool_use":
				calls = append(calls, b.ID)
			}
		}
		if len(unanswered) > 0 {
			return invalid("messages.%d: tool_use ids were found without tool_result blocks immediately after: %s", i, strings.Join(unanswered, ", "))
		}
		unanswered = calls
	}
	// Only a paused provider-side tool may leave the last word to the assistant.
	last := r.Messages[len(r.Messages)-1]
	if last.Role == llm.Assistant && last.Content[len(last.Content)-1].Type != "server_tool_use" {
		return invalid("messages: this model does not support assistant prefill; the conversation must end with a user message")
	}
	return nil
}

func isBlankText(b block) bool { return b.Type == "text" && strings.TrimSpace(b.Text) == "" }

func (r *request) checkCacheMarkers() *llm.Error {
	markers, sawShort := 0, false
	for _, p := range r.prefixes {
		marker := p.block.Cache
		if marker == nil {
			continue
		}
		markers++
		switch {
		case markers > 4:
			return invalid("a maximum of 4 blocks with cache_control may be provided")
		case marker.Type != "ephemeral" || marker.TTL != "" && marker.TTL != "5m" && marker.TTL != "1h":
			return invalid("cache_control: the type must be ephemeral and the ttl 5m or 1h")
		case p.block.Type == "thinking":
			return invalid("cache_control cannot be set on a thinking block")
		case marker.TTL == "1h" && sawShort:
			return invalid("cache_control: a 1h marker cannot follow a 5m one")
		}
		sawShort = sawShort || marker.TTL != "1h"
	}
	return nil
}

// checkSignatures holds each thinking block to everything that preceded it.
func (r *request) checkSignatures() *llm.Error {
	for i, p := range r.prefixes {
		if p.block.Type == "thinking" && (i == 0 || p.block.Signature != sign(r.prefixes[i-1].sum, p.block.Thinking)) {
			return invalid("a thinking block is bound to a different conversation prefix: the system prompt, tools or earlier messages were changed")
		}
	}
	return nil
}
