// Package llmtest stands in for a model in tests.
//
// A [Model] plays a script in memory. An [API] serves the same script as a
// strict imitation of the Messages API, for tests of whole programs. All that
// either says is synthetic: nothing here was recorded from the real service.
package llmtest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ferrule/ferrule/llm"
)

// A Reply is one step of a script.
type Reply struct {
	Thinking string
	Text     string
	Calls    []ToolCall
	Stop     llm.StopReason // empty means tool_use if there are calls, otherwise end_turn
	Detail   string         // the category of a refusal
	Usage    *llm.Usage     // nil means an estimate from the sizes

	Pace time.Duration // the pause before each word

	// Err fails the request: before anything is sent or, if the reply has Text, after it.
	Err *llm.Error
	// Stall falls silent after the text, until the request is cancelled.
	Stall bool
	// Cut closes the stream cleanly after the text, with the reply unfinished.
	Cut bool
}

// A ToolCall is a call that a [Reply] makes. Input is marshalled as JSON.
type ToolCall struct {
	Name  string
	Input any
}

// Say returns a reply that ends the turn with text.
func Say(text string) Reply { return Reply{Text: text} }

// Call returns a reply that calls one tool.
func Call(name string, input any) Reply { return Reply{Calls: []ToolCall{{name, input}}} }

// A Model is an [llm.Model] whose replies a function chooses.
type Model struct {
	// Respond may be called concurrently.
	Respond func(*llm.Request) Reply
	// About is what Info returns. With no ID it is a priced model called "scripted".
	About llm.Info

	mu       sync.Mutex
	requests []*llm.Request
}

// Script returns a model that gives the replies in order, and then fails.
func Script(replies ...Reply) *Model {
	var mu sync.Mutex
	return &Model{Respond: func(*llm.Request) Reply {
		mu.Lock()
		defer mu.Unlock()
		if len(replies) == 0 {
			return Reply{Err: &llm.Error{Kind: llm.Rejected, Message: "llmtest: the script has no more replies"}}
		}
		next := replies[0]
		replies = replies[1:]
		return next
	}}
}

// Requests returns what the model has been asked so far.
func (m *Model) Requests() []*llm.Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Info implements [llm.Model].
func (m *Model) Info() llm.Info {
	if m.About.ID != "" {
		return m.About
	}
	return llm.Info{
		ID: "scripted", Name: "Scripted", Provider: "llmtest", Context: 200_000, MaxOutput: 8192,
		Price: &llm.Price{Input: 1, Output: 5, CacheRead: 0.1},
	}
}

// Generate implements [llm.Model].
func (m *Model) Generate(ctx context.Context, req *llm.Request, emit func(llm.Delta)) (*llm.Response, error) {
	reply, id := m.next(req)
	if reply.Thinking != "" {
		emit(llm.Delta{Kind: llm.DeltaThinking, Text: reply.Thinking})
	}
	if err := reply.speak(ctx, func(word string) { emit(llm.Delta{Kind: llm.DeltaText, Text: word}) }); err != nil {
		return nil, err
	}
	switch {
	case reply.Err != nil:
		return nil, reply.Err
	case reply.Cut:
		return nil, &llm.Error{Kind: llm.Unreachable, Message: "the stream ended before the reply did"}
	}
	blocks, err := reply.blocks(id)
	if err != nil {
		return nil, err
	}
	prompt := len(req.System)
	for _, message := range req.Messages {
		prompt += size(message.Blocks)
	}
	return &llm.Response{
		ID: "msg_" + id, Model: m.Info().ID, Stop: reply.stop(), Detail: reply.Detail,
		Message: llm.Message{Role: llm.Assistant, Blocks: blocks},
		Usage:   *cmp.Or(reply.Usage, &llm.Usage{Input: tokens(prompt), Output: tokens(size(blocks))}),
	}, nil
}

// next records a request and chooses its reply. The ID depends only on the
// reply's place in the conversation, so it is the same on every run.
func (m *Model) next(req *llm.Request) (reply Reply, id string) {
	m.mu.Lock()
	m.requests = append(m.requests, req)
	m.mu.Unlock()
	return m.Respond(req), fmt.Sprintf("synthetic_%d", len(req.Messages))
}

// speak streams the text a word at a time, and then stalls if told to.
func (r Reply) speak(ctx context.Context, say func(word string)) error {
	for word := range strings.SplitAfterSeq(r.Text, " ") {
		if r.Pace > 0 {
			select {
			case <-time.After(r.Pace):
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		if word != "" {
			say(word)
		}
	}
	if r.Stall {
		<-ctx.Done()
	}
	return ctx.Err()
}

func (r Reply) stop() llm.StopReason {
	if len(r.Calls) > 0 {
		return cmp.Or(r.Stop, llm.StopToolUse)
	}
	return cmp.Or(r.Stop, llm.StopEnd)
}

func (r Reply) blocks(id string) ([]llm.Block, error) {
	var blocks []llm.Block
	if r.Thinking != "" {
		blocks = append(blocks, llm.Block{Kind: llm.BlockThinking, Text: r.Thinking})
	}
	if r.Text != "" {
		blocks = append(blocks, llm.Text(r.Text))
	}
	for i, call := range r.Calls {
		input := []byte("{}")
		if call.Input != nil {
			var err error
			if input, err = json.Marshal(call.Input); err != nil {
				return nil, fmt.Errorf("llmtest: input of %s: %w", call.Name, err)
			}
		}
		blocks = append(blocks, llm.Block{Kind: llm.BlockToolCall, ID: fmt.Sprintf("toolu_%s_%d", id, i), Name: call.Name, Input: input})
	}
	return blocks, nil
}

func size(blocks []llm.Block) int {
	n := 0
	for _, b := range blocks {
		n += len(b.Text) + len(b.Input) + size(b.Content)
	}
	return n
}

// tokens estimates the tokens in so many bytes.
func tokens(bytes int) int { return (bytes + 3) / 4 }

// LastText returns the text of a request's last message, tool results
// included: what a Respond function usually decides by.
func LastText(req *llm.Request) string {
	var text strings.Builder
	for _, b := range req.Messages[len(req.Messages)-1].Blocks {
		text.WriteString(b.Text)
		text.WriteString(llm.TextOf(b.Content))
	}
	return text.String()
}
