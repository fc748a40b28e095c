// Package llm is the vocabulary that Ferrule shares with model providers:
// messages, the [Model] interface, prices, and the one retry loop.
//
// Providers live in subpackages, so a program links only those that it imports.
package llm

import (
	"context"
	"encoding/json"
	"time"
)

// A Model produces the next assistant message of a conversation.
// Implementations are safe for concurrent use.
type Model interface {
	// Info describes the model. It does no I/O.
	Info() Info

	// Generate makes one attempt, and leaves retries to [Retry]. It calls emit
	// as the reply arrives, never concurrently and never after returning, and
	// does not modify req. A provider's failure is an [*Error].
	Generate(ctx context.Context, req *Request, emit func(Delta)) (*Response, error)
}

// A Request is everything that a model is shown.
type Request struct {
	System   string
	Tools    []ToolSpec
	Messages []Message

	// Format, if set, is a JSON Schema for the final text. Providers enforce
	// only part of JSON Schema, so the caller still validates the reply.
	Format json.RawMessage

	// WebSearch, if set, lets the provider search the web on its own side.
	WebSearch *WebSearch
}

// A ToolSpec is a tool as the model sees it.
type ToolSpec struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Schema      json.RawMessage `json:"input_schema"`
}

// WebSearch narrows a provider's web search. Set at most one of the lists.
type WebSearch struct {
	AllowedDomains []string `json:"allowed_domains,omitempty"`
	BlockedDomains []string `json:"blocked_domains,omitempty"`
}

// A Response is one complete reply.
type Response struct {
	ID      string     `json:"id,omitempty"`
	Model   string     `json:"model"`
	Message Message    `json:"message"`
	Stop    StopReason `json:"stop"`
	Detail  string     `json:"detail,omitempty"` // the category and explanation of a refusal
	Usage   Usage      `json:"usage"`
}

// A StopReason says why a reply ended. Every provider maps onto Claude's names.
type StopReason string

// The stop reasons.
const (
	StopEnd         StopReason = "end_turn"
	StopSequence    StopReason = "stop_sequence"
	StopToolUse     StopReason = "tool_use"
	StopPause       StopReason = "pause_turn" // a provider-side tool needs another request
	StopMaxTokens   StopReason = "max_tokens"
	StopContextFull StopReason = "model_context_window_exceeded"
	StopRefusal     StopReason = "refusal"
	StopBadSchema   StopReason = "schema_enforcement_failed"
)

// A Delta is news from a reply in progress.
type Delta struct {
	Kind DeltaKind
	Text string        // the new text, or for a person, what went wrong
	Wait time.Duration // with DeltaRetry, the pause before the next attempt
}

// A DeltaKind says what a [Delta] carries.
type DeltaKind int

// Providers emit the first three kinds and [Retry] adds the rest.
const (
	DeltaAlive    DeltaKind = iota // nothing to show, but the stream has not stalled
	DeltaText                      // part of the answer
	DeltaThinking                  // part of the reasoning, or narration between tool calls
	DeltaStalled                   // the provider has been silent for a while
	DeltaRetry                     // the attempt failed: discard its deltas
)
