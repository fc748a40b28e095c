package ferrule

import (
	"slices"

	"github.com/ferrule/ferrule/llm"
)

// A history is one agent's conversation, folded from log entries. Nothing else
// goes into a request. Messages are never changed once added, so requests share
// them.
type history struct {
	epoch    *Epoch
	messages []llm.Message
	pending  []pendingCall // the last reply's calls, until all have ended
	tokens   int           // about how large the next request is
	tier     int           // of a ladder
	stop     llm.StopReason
}

type pendingCall struct {
	llm.Block
	started bool
	result  *llm.Block
}

func (h *history) apply(e Event) {
	switch e.Kind {
	case KindEpoch:
		h.begin(e.Epoch)
	case KindPrompt:
		h.add(llm.Message{Role: llm.User, Blocks: e.Blocks})
	case KindNote:
		h.add(llm.UserText("<system-reminder>\n" + e.Text + "\n</system-reminder>"))
	case KindReply:
		if message := e.Reply.Message; len(message.Blocks) > 0 || message.Native != nil {
			h.add(message)
		}
		if used := e.Reply.Usage.Prompt() + e.Reply.Usage.Output; used > 0 {
			h.tokens = used
		}
		h.stop = e.Reply.Stop
		for _, call := range e.Reply.Message.ToolCalls() {
			h.pending = append(h.pending, pendingCall{Block: call})
		}
	case KindToolStart:
		if p := h.unanswered(e.Call.ID); p != nil {
			p.started = true
		}
	case KindToolEnd:
		h.answer(e.Call)
	case KindSwitch:
		h.tier = max(h.tier, e.Tier)
	default: // the model sees nothing of the rest
	}
}

func (h *history) add(m llm.Message) {
	h.messages = append(h.messages, m)
	h.tokens += estimateTokens(m.Blocks)
}

// begin starts an epoch. Signed thinking is bound to the old prefix, so the
// messages that stay lose their native form.
func (h *history) begin(epoch *Epoch) {
	h.epoch, h.stop = &Epoch{System: epoch.System, Tools: epoch.Tools}, ""
	if !epoch.Clear {
		h.messages = slices.Clone(h.messages)
		for i := range h.messages {
			h.messages[i].Native = nil
			if epoch.NoMedia != "" {
				h.messages[i].Blocks = withoutToolMedia(h.messages[i].Blocks, epoch.NoMedia)
			}
		}
		return
	}
	h.messages, h.tokens = nil, 0
	if epoch.Summary == "" {
		h.tier = 0
		return
	}
	summary := llm.UserText("The conversation so far is summarised below. Go on from where it ends.\n\n" + epoch.Summary)
	summary.Blocks = append(summary.Blocks, epoch.Attached...)
	h.add(summary)
}

func (h *history) unanswered(id string) *pendingCall {
	for i := range h.pending {
		if p := &h.pending[i]; p.ID == id && p.result == nil {
			return p
		}
	}
	return nil
}

// answer keeps a result until the reply's last call has one, and then adds them
// all as one message, in the order of the calls.
func (h *history) answer(call *ToolCall) {
	p := h.unanswered(call.ID)
	if p == nil {
		return
	}
	p.result = &llm.Block{Kind: llm.BlockToolResult, ID: call.ID, Content: call.Output, IsError: call.Failed}
	results := make([]llm.Block, len(h.pending))
	for i, p := range h.pending {
		if p.result == nil {
			return
		}
		results[i] = *p.result
	}
	h.pending = nil
	h.add(llm.Message{Role: llm.User, Blocks: results})
}

// unfinished reports whether the model owes a reply or a tool a result.
func (h *history) unfinished() bool {
	n := len(h.messages)
	return n > 0 && (len(h.pending) > 0 || h.messages[n-1].Role == llm.User || h.stop == llm.StopPause)
}

func (h *history) request() *llm.Request {
	return &llm.Request{System: h.epoch.System, Tools: h.epoch.Tools, Messages: slices.Clip(h.messages)}
}

// estimateTokens errs on the high side, since it decides when to compact.
func estimateTokens(blocks []llm.Block) int {
	const bytesPerToken, mediaTokens = 3, 2000
	n := 0
	for _, b := range blocks {
		n += (len(b.Text)+len(b.Input))/bytesPerToken + estimateTokens(b.Content)
		if b.Data != nil {
			n += mediaTokens
		}
	}
	return n
}
