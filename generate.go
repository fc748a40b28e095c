package ferrule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ferrule/ferrule/llm"
)

// generate gets the model's next reply, as an event that is not yet recorded.
// On the way it may compact the history or change the model.
func (t *turn) generate(ctx context.Context) (Event, error) {
	if err := t.compactIfLarge(ctx); err != nil {
		return Event{}, err
	}
	for {
		model := t.current()
		reply, err := t.stream(ctx, model, t.history.request())
		if t.history.mayBlameMedia(err) {
			reply, err = t.streamWithoutMedia(ctx, model, err)
		}
		if err == nil {
			return reply, nil
		}
		failure, _ := errors.AsType[*llm.Error](err)
		switch {
		case ctx.Err() != nil:
			return Event{}, context.Cause(ctx)
		case failure != nil && failure.Kind == llm.TooLong:
			err = t.compactToFit(ctx)
		case failure != nil && t.canLeave(failure):
			t.emitRetry(failure.Error())
			err = t.leave(ctx, failure)
		default:
			err = fmt.Errorf("%w: %s: %w", ErrProvider, model.Info().ID, err)
		}
		if err != nil {
			return Event{}, err
		}
	}
}

// stream makes one model call, with retries, and shows it as it arrives.
func (t *turn) stream(ctx context.Context, model llm.Model, req *llm.Request) (Event, error) {
	req.Format = t.agent.Format
	retry := t.agent.Retry
	retry.GiveUp = t.canLeave

	var partial strings.Builder
	began := time.Now()
	resp, err := t.callModel(ctx, retry, model, req, func(d llm.Delta) {
		switch {
		case d.Kind == llm.DeltaRetry:
			partial.Reset()
			t.emitRetry(d.Text)
		case d.Kind == llm.DeltaStalled:
			t.emit(Event{Kind: KindNotice, Text: d.Text})
		case t.parent != nil || d.Text == "":
			// Subagents speak at once, so only their whole replies are shown.
		case d.Kind == llm.DeltaText:
			partial.WriteString(d.Text)
			t.emit(Event{Kind: KindText, Text: d.Text})
		case d.Kind == llm.DeltaThinking:
			t.emit(Event{Kind: KindThinking, Text: d.Text})
		}
	})
	t.result.APIDuration += time.Since(began)
	if err != nil {
		t.result.Text = partial.String()
		return Event{}, err
	}
	t.result.Turns++
	t.result.Text, t.result.Model, t.result.Stop = resp.Message.Text(), model.Info().ID, resp.Stop

	spend := spendOf(model, resp.Usage)
	if ladder, ok := t.model.(llm.Ladder); ok && !spend.Unpriced {
		spend.RoutingSaved = max(0, ladder[len(ladder)-1].Info().Price.Cost(resp.Usage)-spend.Cost)
	}
	return Event{Kind: KindReply, Reply: resp, Model: t.result.Model, Spend: spend}, nil
}

func spendOf(m llm.Model, usage llm.Usage) *Spend {
	price := m.Info().Price
	return &Spend{Usage: usage, Cost: price.Cost(usage), CacheSaved: price.CacheSaving(usage), Unpriced: price == nil}
}

// aside makes a model call that is paid for but adds nothing to the history.
func (t *turn) aside(ctx context.Context, m llm.Model, req *llm.Request) (*llm.Response, error) {
	if m == nil {
		m = t.current()
	}
	return finishReply(req, func(req *llm.Request) (*llm.Response, error) {
		if err := t.checkBudget(); err != nil {
			return nil, err
		}
		resp, err := t.callModel(ctx, t.agent.Retry, m, req, func(d llm.Delta) {
			if d.Kind == llm.DeltaRetry || d.Kind == llm.DeltaStalled {
				t.emit(Event{Kind: KindNotice, Text: d.Text})
			}
		})
		if err != nil {
			return nil, fmt.Errorf("%w: %s: %w", ErrProvider, m.Info().ID, err)
		}
		return resp, t.record(ctx, Event{Kind: KindAside, Model: m.Info().ID, Spend: spendOf(m, resp.Usage)})
	})
}

// finishReply calls generate again while the provider pauses, and returns the
// pieces as one reply.
func finishReply(req *llm.Request, generate func(*llm.Request) (*llm.Response, error)) (*llm.Response, error) {
	var blocks []llm.Block
	next := *req
	for range maxPauses {
		attempt := next
		resp, err := generate(&attempt)
		if err != nil {
			return nil, err
		}
		blocks = append(blocks, resp.Message.Blocks...)
		switch resp.Stop {
		case llm.StopEnd, llm.StopSequence, llm.StopToolUse:
			resp.Message = llm.Message{Role: llm.Assistant, Blocks: blocks}
			return resp, nil
		case llm.StopPause:
			next.Messages = append(slices.Clip(next.Messages), resp.Message)
		case llm.StopRefusal:
			return nil, fmt.Errorf("%w: %s", ErrRefusal, cmp.Or(resp.Detail, "no reason was given"))
		case llm.StopContextFull:
			return nil, fmt.Errorf("%w: %w", ErrProvider, &llm.Error{Kind: llm.TooLong})
		default:
			return nil, fmt.Errorf("%w: the reply ended with %s", ErrOutput, resp.Stop)
		}
	}
	return nil, fmt.Errorf("%w: the provider paused %d times in a row", ErrProvider, maxPauses)
}
