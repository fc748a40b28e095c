package tui

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"github.com/ferrule/ferrule/internal/render"
)

// A terminal is the interactive console. What is finished goes to the
// terminal's own scrollback, and only the [panel] below it is redrawn.
type terminal struct {
	program *tea.Program
	colors  colorprofile.Profile
	links   bool
	width   *atomic.Int64
}

func newTerminal(c *Chat, commands []Command) *terminal {
	t := &terminal{colors: colorprofile.Detect(c.Stdout, os.Environ()), links: c.Screen.Links, width: new(atomic.Int64)}
	t.width.Store(int64(c.Screen.Width))
	p := &panel{commands: commands, pastPrompts: c.PastPrompts, width: t.width, height: 24}
	t.program = tea.NewProgram(p, tea.WithInput(c.Stdin), tea.WithOutput(c.Stdout), tea.WithColorProfile(t.colors), tea.WithoutSignalHandler())
	return t
}

// run draws the panel for as long as chat runs.
func (t *terminal) run(ctx context.Context, chat func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ended := make(chan error, 1)
	go func() {
		defer t.program.Quit()
		ended <- chat(ctx)
		t.update(func(p *panel) { p.closed = true })
	}()
	_, err := t.program.Run()
	cancel()
	return errors.Join(<-ended, err)
}

// update changes the panel in its own goroutine, in order with what is printed.
func (t *terminal) update(change func(*panel)) { t.program.Send(change) }

func (t *terminal) screen() render.Screen {
	return render.Screen{Width: max(int(t.width.Load()), narrowest), Links: t.links}
}

func (t *terminal) print(text string) {
	var out strings.Builder
	// Bubble Tea honours NO_COLOR only in the panel, and skips an empty line.
	_, _ = io.WriteString(&colorprofile.Writer{Forward: &out, Profile: t.colors}, strings.ReplaceAll(text, "\t", "    "))
	if text == "" {
		out.WriteByte(' ')
	}
	t.program.Send(tea.Println(out.String())())
}

func (t *terminal) note(text string) { t.print(text) }

func (t *terminal) show(a activity) { t.update(func(p *panel) { p.activity = a }) }

func (t *terminal) interruptWith(stop func()) {
	t.update(func(p *panel) { p.stop, p.began = stop, time.Now() })
}

func (t *terminal) read(ctx context.Context, m *menu) (string, error) {
	entered := make(chan line, 1)
	t.update(func(p *panel) { p.await(entered, m) })
	select {
	case entry := <-entered:
		return entry.text, entry.err
	case <-ctx.Done():
		t.update(func(p *panel) {
			if p.reader == entered {
				p.endRead()
			}
		})
		return "", context.Cause(ctx)
	}
}
