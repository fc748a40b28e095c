package ferrule

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"unicode/utf8"
)

const (
	readOutputName = "read_output"
	outputPrefix   = "output/"
)

func (t *turn) outputLimit() int { return max(cmp.Or(t.agent.Limits.ToolOutput, 100_000), utf8.UTFMax) }

// shorten stores a text that is too long for the model, and returns its head
// with the size and the way to the rest.
func (t *turn) shorten(ctx context.Context, call *ToolCall, text string) (string, error) {
	if len(text) <= t.outputLimit() || call.Name == readOutputName {
		return text, nil
	}
	id := newID()
	if err := t.attach(ctx, outputPrefix+id, []byte(text)); err != nil {
		return "", err
	}
	call.Stored = outputPrefix + id
	return outputPage(id, text, 0, t.outputLimit()), nil
}

func outputPage(id, text string, offset, size int) string {
	start, end := runeStart(text, offset), runeStart(text, offset+size)
	if end == len(text) {
		return fmt.Sprintf("%s\n[Bytes %d to %d of %d: the end.]", text[start:], start, end, end)
	}
	return fmt.Sprintf("%s\n[Bytes %d to %d of %d. For more, call %s with id %q and offset %d.]",
		text[start:end], start, end, len(text), readOutputName, id, end)
}

// runeStart returns the last character boundary in text at or before i.
func runeStart(text string, i int) int {
	if i >= len(text) {
		return len(text)
	}
	for i > 0 && !utf8.RuneStart(text[i]) {
		i--
	}
	return i
}

// readOutputTool is offered from the start beside any other tool, because
// adding it when first needed would change the prefix.
var readOutputTool = sync.OnceValue(func() *Tool {
	type input struct {
		ID     string `json:"id"`
		Offset int    `json:"offset"`
		Find   string `json:"find,omitempty" jsonschema:"skip to this text"`
	}
	return readOnly(NewTool(readOutputName, "Read more of a tool result that was cut short.",
		func(ctx context.Context, in input) (string, error) {
			t := CallFrom(ctx).turn
			data, err := t.session.store.Attachment(ctx, t.session.id, outputPrefix+in.ID)
			if err != nil {
				return "", fmt.Errorf("output %q: %w", in.ID, err)
			}
			text := string(data)
			offset := min(max(in.Offset, 0), len(text))
			skip := strings.Index(text[offset:], in.Find)
			if skip < 0 {
				return fmt.Sprintf("%q does not occur after byte %d.", in.Find, offset), nil
			}
			return outputPage(in.ID, text, offset+skip, t.outputLimit()), nil
		}))
})
