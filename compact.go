package ferrule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ferrule/ferrule/llm"
)

const summaryRequest = `Write a summary that will replace this conversation, so that the work can go on from it alone. Keep the user's requests and constraints in their own words, what has been done and found with exact names and values, and what remains, starting with the step in hand. Call no tools.`

// compactIfLarge compacts before the window is full. A hook that objects is
// obeyed, since the request may still fit.
func (t *turn) compactIfLarge(ctx context.Context) error {
	limit := cmp.Or(t.agent.Limits.Context, t.current().Info().Context/10*8)
	if limit == 0 || t.history.tokens < limit || !t.history.hasReply() || t.history.stop == llm.StopPause {
		return nil
	}
	if err := t.compact(ctx, "auto", ""); !errors.Is(err, ErrBlocked) || ctx.Err() != nil {
		return err
	}
	return nil
}

// compactToFit compacts after the provider has said that the window is full.
func (t *turn) compactToFit(ctx context.Context) error {
	if !t.history.hasReply() {
		return fmt.Errorf("%w: %w", ErrProvider, &llm.Error{Kind: llm.TooLong, Message: "the prompt does not fit the model's context window, and there is no history to compact"})
	}
	return t.compact(ctx, "auto", "")
}

// hasReply reports whether there is anything for a summary to replace.
func (h *history) hasReply() bool {
	for _, m := range h.messages {
		if m.Role == llm.Assistant {
			return true
		}
	}
	return false
}

// compact replaces the whole history with a summary. Keeping recent turns
// beside it would leave their thinking bound to a prefix that is gone.
func (t *turn) compact(ctx context.Context, trigger, instructions string) error {
	if hook := t.runHooks(ctx, HookInput{Event: PreCompact, Trigger: trigger, Instructions: instructions}); hook.Block {
		return fmt.Errorf("%w: %s", ErrBlocked, cmp.Or(hook.Reason, "compaction was refused"))
	}
	t.emit(Event{Kind: KindNotice, Text: "compacting the conversation"})
	summary, err := t.summarize(ctx, joinLines(summaryRequest, instructions))
	if err != nil {
		return err
	}

	epoch := *t.history.epoch
	epoch.Clear, epoch.Summary = true, summary
	// A prompt that has had no reply is the work in hand, so it stays word for word.
	var unanswered string
	for _, m := range t.history.messages {
		unanswered = joinLines(unanswered, m.Text())
		epoch.Attached = append(epoch.Attached, slices.DeleteFunc(slices.Clone(m.Blocks), func(b llm.Block) bool { return !isMedia(b) })...)
		if m.Role == llm.Assistant {
			unanswered, epoch.Attached = "", nil
		}
	}
	if unanswered != "" {
		epoch.Summary += "\n\nThe user's latest message, in full:\n\n" + unanswered
	}
	events := []Event{{Kind: KindEpoch, Epoch: &epoch}}
	if t.parent == nil {
		if note := t.runHooks(ctx, HookInput{Event: SessionStart, Source: "compact"}).Context; note != "" {
			events = append(events, Event{Kind: KindNote, Text: note})
		}
	}
	return t.record(ctx, events...)
}

func (t *turn) summarize(ctx context.Context, request string) (string, error) {
	// Extending the conversation reads it from the prompt cache.
	req := t.history.request()
	req.Messages = append(req.Messages, llm.UserText(request))
	resp, err := t.aside(ctx, nil, req)
	failure, _ := errors.AsType[*llm.Error](err)
	if failure != nil && failure.Kind == llm.TooLong || t.history.mayBlameMedia(err) || err == nil && len(resp.Message.ToolCalls()) > 0 {
		// Two bytes for each token of the window leaves room to reply.
		room := 2 * cmp.Or(t.current().Info().Context, t.history.tokens/2)
		resp, err = t.aside(ctx, nil, &llm.Request{Messages: []llm.Message{llm.UserText(abridge(t.history.messages, room) + "\n\n" + request)}})
	}
	if err != nil {
		return "", err
	}
	if strings.TrimSpace(resp.Message.Text()) == "" {
		return "", fmt.Errorf("%w: the summary for compaction is empty", ErrOutput)
	}
	return resp.Message.Text(), nil
}

// abridge writes a conversation as text of about room bytes. It cuts long tool
// traffic first, and then the middle.
func abridge(messages []llm.Message, room int) string {
	const toolBytes = 2000
	var text strings.Builder
	for _, m := range messages {
		for _, b := range m.Blocks {
			switch b.Kind {
			case llm.BlockText:
				fmt.Fprintf(&text, "%s: %s\n", m.Role, b.Text)
			case llm.BlockToolCall:
				fmt.Fprintf(&text, "call %s: %s\n", b.Name, cutMiddle(string(b.Input), toolBytes))
			case llm.BlockToolResult:
				fmt.Fprintf(&text, "result: %s\n", cutMiddle(llm.TextOf(b.Content), toolBytes))
			default: // thinking and media do not survive a summary
			}
		}
	}
	return cutMiddle(text.String(), room)
}

func cutMiddle(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return text[:runeStart(text, size/3)] + "\n[part left out]\n" + text[runeStart(text, len(text)-size*2/3):]
}
