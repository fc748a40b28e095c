package tui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/render"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/tools"
)

// A rewinder is a conversation that can go back to before one of its prompts.
type rewinder interface {
	Rewind(ctx context.Context, prompt int64) error
	RewindFiles(ctx context.Context, prompt int64, opts *tools.RewindOptions) ([]string, error)
}

// rewind withdraws a prompt and all that followed, with the edits made since.
func (r *repl) rewind(ctx context.Context, c Conversation, args string) (string, error) {
	session, ok := c.(rewinder)
	if !ok {
		return "", errNotHere
	}
	entries, err := c.Transcript(ctx)
	if err != nil {
		return "", err
	}
	prompts := slices.DeleteFunc(entries, func(e ferrule.Event) bool { return e.Kind != ferrule.KindPrompt || e.Parent != "" })
	if len(prompts) == 0 {
		return "There is nothing to rewind yet.", nil
	}
	slices.Reverse(prompts)
	m := &menu{title: "Go back to before:", words: "or anything else to stay"}
	for _, p := range prompts {
		m.options = append(m.options, ferrule.Option{Label: render.Line(llm.TextOf(p.Blocks), 60)})
	}

	number, force := strings.CutSuffix(args, "force")
	picked := m.parse(number)
	if number == "" {
		if picked, _, err = r.choose(ctx, m); picked == nil {
			return "Nothing was rewound.", err
		}
	} else if picked == nil {
		return "", fmt.Errorf("say how many prompts to go back, from 1 to %d", len(prompts))
	}

	prompt := prompts[picked[0]]
	files, err := session.RewindFiles(ctx, prompt.Seq, &tools.RewindOptions{Force: force})
	var lines []string
	for _, file := range files {
		lines = append(lines, "Put back "+file)
	}
	if errors.Is(err, tools.ErrChanged) {
		return "", fmt.Errorf("%w. Nothing was rewound; to lose that change, type /rewind %d force", err, picked[0]+1)
	}
	if err == nil {
		err = session.Rewind(ctx, prompt.Seq)
	}
	if err == nil {
		lines = append(lines, fmt.Sprintf("The conversation is back to before %q. Only Write and Edit are undone, not commands.", m.options[picked[0]].Label))
	}
	return strings.Join(lines, "\n"), err
}
