package tui

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ferrule/ferrule/internal/render"
)

// A plain console reads a line at a time and writes no escape codes. Answers go
// to one stream and everything else to another.
type plain struct {
	lines          *bufio.Reader
	size           render.Screen
	attended       bool
	mu             sync.Mutex
	stdout, stderr io.Writer
	reading        chan line // the read in progress, which outlives a caller who gives up
}

type line struct {
	text string
	err  error
}

func newPlain(stdin io.Reader, stdout, stderr io.Writer, screen render.Screen, attended bool) *plain {
	if !attended { // a file, as its editor saved it
		stdin = transform.NewReader(stdin, unicode.BOMOverride(transform.Nop))
	}
	return &plain{lines: bufio.NewReader(stdin), stdout: stdout, stderr: stderr, size: render.Screen{Width: screen.Width}, attended: attended}
}

func (p *plain) screen() render.Screen { return p.size }
func (p *plain) print(text string)     { p.write(p.stdout, text+"\n") }
func (p *plain) note(text string)      { p.write(p.stderr, text+"\n") }
func (*plain) show(activity)           {}
func (*plain) interruptWith(func())    {}

func (p *plain) write(w io.Writer, text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	fmt.Fprint(w, ansi.Strip(text))
}

func (p *plain) read(ctx context.Context, m *menu) (string, error) {
	if m != nil {
		p.note(render.Clean(m.title) + "\n" + strings.Join(m.lines(), "\n") + "\nEnter a number, " + m.words + ".")
	}
	if p.attended {
		p.write(p.stderr, "> ")
	}
	select {
	case next := <-p.startReading():
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.reading = nil; next.text != "" {
			return next.text, nil
		}
		return "", cmp.Or(next.err, io.EOF)
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

func (p *plain) startReading() <-chan line {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.reading == nil {
		next := make(chan line, 1)
		p.reading = next
		go func() { // a read of stdin cannot be cancelled, so nobody waits for this
			text, err := p.lines.ReadString('\n')
			next <- line{text, err}
		}()
	}
	return p.reading
}
