package ferrule

import (
	"encoding/json"
	"time"

	"github.com/ferrule/ferrule/llm"
)

// An Event is something that happened in a session. Those with a Seq are the
// entries of its log, and were stored before you saw them. The rest only show
// work in progress, so code that renders events also renders a stored session.
//
// Kind says which fields are set. Skip kinds that you do not know, and treat
// events as read-only.
type Event struct {
	Seq    int64     `json:"seq,omitempty"` // the place in the log, from 1
	Time   time.Time `json:"time,omitzero"`
	Kind   Kind      `json:"kind"`
	Parent string    `json:"parent,omitempty"` // the Agent call, if it happened in a subagent

	Text   string `json:"text,omitempty"`
	CallID string `json:"call_id,omitempty"`
	Model  string `json:"model,omitempty"`
	Tier   int    `json:"tier,omitempty"`
	To     int64  `json:"to,omitempty"`

	Origin   *Origin         `json:"origin,omitempty"`
	Epoch    *Epoch          `json:"epoch,omitempty"`
	Blocks   []llm.Block     `json:"blocks,omitempty"`
	Reply    *llm.Response   `json:"reply,omitempty"`
	Spend    *Spend          `json:"spend,omitempty"`
	Call     *ToolCall       `json:"call,omitempty"`
	Approval *Approval       `json:"approval,omitempty"`
	Decision *Decision       `json:"decision,omitempty"`
	Data     json.RawMessage `json:"data,omitempty"`
	Result   *Result         `json:"result,omitempty"`
}

// A Kind says what an [Event] reports.
type Kind string

// The kinds that are stored, with the fields that each sets.
const (
	KindOpen      Kind = "open"       // Origin: the first entry of every log
	KindEpoch     Kind = "epoch"      // Epoch
	KindPrompt    Kind = "prompt"     // Blocks: what the person said
	KindNote      Kind = "note"       // Text: what the model was told on the side
	KindReply     Kind = "reply"      // Reply, Model, Spend: a whole message from the model
	KindAside     Kind = "aside"      // Model, Spend: a model call that added no message
	KindToolStart Kind = "tool_start" // Call; a call that may not run has only an end
	KindToolEnd   Kind = "tool_end"   // Call, with its output
	KindAsk       Kind = "ask"        // Approval, CallID
	KindAnswer    Kind = "answer"     // Decision, CallID, and the approval's ID in Text
	KindSwitch    Kind = "switch"     // Model, the reason in Text, and Tier if it moved up a ladder
	KindData      Kind = "data"       // Data, CallID, and the key in Text: see [Call.Record]
	KindRewind    Kind = "rewind"     // To: the entries from there on are withdrawn
	KindDone      Kind = "done"       // Result: the last event of every turn
)

// The kinds that show work in progress. Each sets Text.
const (
	KindText     Kind = "text"     // part of the reply that is streaming
	KindThinking Kind = "thinking" // part of its reasoning or narration
	KindRetry    Kind = "retry"    // the reply failed and starts again: discard its text
	KindProgress Kind = "progress" // from the tool that CallID names
	KindNotice   Kind = "notice"   // a stalled stream, a compaction, a word from a hook
)

// LogVersion is the version of the log format that this package writes.
const LogVersion = 1

// An Origin says whose session this is.
type Origin struct {
	Version int    `json:"version"`
	Agent   string `json:"agent"`
	Owner   string `json:"owner"`

	Created time.Time `json:"-"` // the entry's time, which [ReadOrigin] fills in
}

// An Epoch fixes the system prompt and tools. Within one, each request extends
// the one before, which Claude requires of signed thinking and the prompt cache
// rewards. A change that cannot be appended starts the next epoch, where
// earlier messages go on without their thinking, or not at all.
type Epoch struct {
	System string         `json:"system"`
	Tools  []llm.ToolSpec `json:"tools,omitempty"`

	Clear   bool   `json:"clear,omitempty"`   // earlier messages are dropped
	Summary string `json:"summary,omitempty"` // and this stands for them
	// Attached are the images and documents of a prompt that the summary quotes.
	Attached []llm.Block `json:"attached,omitempty"`

	// NoMedia, if set, is the text that replaces each image and document in
	// earlier tool results.
	NoMedia string `json:"no_media,omitempty"`
}

// stored returns the event as the log keeps it: without the content of
// displays, and without what other entries already say.
func (e Event) stored() Event {
	if e.Call != nil && e.Call.Display != nil {
		call := *e.Call
		call.Display, e.Call = call.Display.heading(), &call
	}
	if e.Approval != nil {
		approval := *e.Approval
		approval.Display, e.Approval = approval.Display.heading(), &approval
	}
	if e.Result != nil {
		result := *e.Result
		result.Calls, e.Result = nil, &result
	}
	return e
}

// Attachments returns the keys of the attachments that the event refers to, for
// code that copies a session.
func (e Event) Attachments() []string {
	switch {
	case e.Approval != nil:
		return e.Approval.Display.pages()
	case e.Call == nil:
		return nil
	case e.Call.Stored != "":
		return append(e.Call.Display.pages(), e.Call.Stored)
	}
	return e.Call.Display.pages()
}
