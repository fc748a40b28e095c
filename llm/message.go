package llm

import (
	"encoding/json"
	"strings"
)

// A Role says who wrote a message.
type Role string

// The roles. Tool results travel in User messages.
const (
	User      Role = "user"
	Assistant Role = "assistant"
)

// A Message is one side's contribution to a conversation. Two in a row may
// have the same role.
type Message struct {
	Role   Role    `json:"role"`
	Blocks []Block `json:"blocks"`
	Native *Native `json:"native,omitempty"`
}

// Native is an assistant message as its provider sent it. That provider
// replays Content in place of the blocks, which keeps signed thinking and
// blocks unknown to Ferrule intact. Other providers ignore it.
type Native struct {
	Provider string          `json:"provider"`
	Content  json.RawMessage `json:"content"`
}

// A Block is one part of a message. Kind says which fields are in use.
type Block struct {
	Kind BlockKind `json:"kind"`

	Text    string   `json:"text,omitempty"`    // text, thinking
	Sources []Source `json:"sources,omitempty"` // text that cites a web search

	MediaType string `json:"media_type,omitempty"` // image, document
	Data      []byte `json:"data,omitempty"`       // image, document

	ID    string          `json:"id,omitempty"`    // tool call, tool result
	Name  string          `json:"name,omitempty"`  // tool call
	Input json.RawMessage `json:"input,omitempty"` // tool call: always valid JSON

	Content []Block `json:"content,omitempty"`  // tool result
	IsError bool    `json:"is_error,omitempty"` // tool result
}

// A Source is a page that a piece of text rests on.
type Source struct {
	Title string `json:"title"`
	URL   string `json:"url"`
}

// A BlockKind says what a [Block] holds.
type BlockKind string

// The kinds of block.
const (
	BlockText       BlockKind = "text"
	BlockThinking   BlockKind = "thinking"
	BlockImage      BlockKind = "image"
	BlockDocument   BlockKind = "document"
	BlockToolCall   BlockKind = "tool_use"
	BlockToolResult BlockKind = "tool_result"
)

// Text returns a text block.
func Text(text string) Block { return Block{Kind: BlockText, Text: text} }

// Image returns a block for a PNG, JPEG, GIF or WebP image.
func Image(mediaType string, data []byte) Block {
	return Block{Kind: BlockImage, MediaType: mediaType, Data: data}
}

// PDF returns a block for a PDF document.
func PDF(data []byte) Block {
	return Block{Kind: BlockDocument, MediaType: "application/pdf", Data: data}
}

// UserText returns a user message that holds only text.
func UserText(text string) Message { return Message{Role: User, Blocks: []Block{Text(text)}} }

// TextOf joins the text blocks, with nothing between them: a reply that cites
// sources is split in mid-sentence.
func TextOf(blocks []Block) string {
	if len(blocks) == 1 && blocks[0].Kind == BlockText {
		return blocks[0].Text
	}
	var text strings.Builder
	for _, b := range blocks {
		if b.Kind == BlockText {
			text.WriteString(b.Text)
		}
	}
	return text.String()
}

// Text returns the message's text, without thinking or tool results.
func (m Message) Text() string { return TextOf(m.Blocks) }

// ToolCalls returns the message's tool calls, in order.
func (m Message) ToolCalls() []Block {
	var calls []Block
	for _, b := range m.Blocks {
		if b.Kind == BlockToolCall {
			calls = append(calls, b)
		}
	}
	return calls
}
