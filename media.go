package ferrule

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ferrule/ferrule/llm"
)

// Only the provider knows which images and documents it takes: a PDF may have
// too many pages, a picture may be damaged past its header, and a model may have
// no vision. One that it refuses would fail every later request of the session.

func isMedia(b llm.Block) bool { return b.Data != nil }

func holdsMedia(result llm.Block) bool { return slices.ContainsFunc(result.Content, isMedia) }

// mayBlameMedia reports whether an image or document from a tool could be what
// made the provider refuse a request.
func (h *history) mayBlameMedia(err error) bool {
	failure, ok := errors.AsType[*llm.Error](err)
	return ok && (failure.Kind == llm.Rejected || failure.Kind == llm.TooLong) &&
		slices.ContainsFunc(h.messages, func(m llm.Message) bool { return slices.ContainsFunc(m.Blocks, holdsMedia) })
}

// streamWithoutMedia asks again with the refusal in place of the tools' media.
// They leave the history only if that helps.
func (t *turn) streamWithoutMedia(ctx context.Context, model llm.Model, refusal error) (Event, error) {
	epoch := *t.history.epoch
	epoch.NoMedia = fmt.Sprintf("[You cannot see this image or document. The provider refused a request that held it: %v]", refusal)
	trial := *t.history
	trial.begin(&epoch)
	t.emitRetry(fmt.Sprintf("%v; asking again without the images and documents from tools", refusal))
	reply, err := t.stream(ctx, model, trial.request())
	if err != nil {
		return Event{}, err
	}
	return reply, t.record(ctx, Event{Kind: KindEpoch, Epoch: &epoch})
}

// withoutToolMedia returns blocks with text in place of the media in their tool results.
func withoutToolMedia(blocks []llm.Block, text string) []llm.Block {
	blocks = slices.Clone(blocks)
	for i, b := range blocks {
		if holdsMedia(b) {
			blocks[i].Content = append(slices.DeleteFunc(slices.Clone(b.Content), isMedia), llm.Text(text))
		}
	}
	return blocks
}
