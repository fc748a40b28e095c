package cli

import (
	"bytes"
	"context"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/render"
)

// A printer writes one turn in one of run's output formats.
type printer interface {
	start(ctx context.Context, agent *ferrule.Agent, session conversation) error
	event(e ferrule.Event) error
	finish(r *ferrule.Result) error // called even if start was not
}

func (a *app) newPrinter(format string, verbose bool) (printer, error) {
	progress := progress{app: a, verbose: verbose}
	switch format {
	case "text":
		// A file or pipe waits longer, so that a reply which soon fails and is
		// retried leaves no trace in it.
		delay := time.Second / 2
		if isTerminal(a.stdout) {
			delay = time.Second / 60
		}
		return &textPrinter{progress: progress, out: delayedWriter{w: a.stdout, delay: delay}}, nil
	case "json", "stream-json":
		return &jsonPrinter{progress: progress, streaming: format == "stream-json"}, nil
	}
	return nil, usageErrorf("--output-format is %q: use text, json or stream-json", format)
}

// progress reports on stderr what a turn is doing. Waits, switches and denials
// always show, since they explain a delay or a poorer answer.
type progress struct {
	app     *app
	verbose bool
}

func (p progress) line(e ferrule.Event) string {
	const width = 160
	switch {
	case e.Kind == ferrule.KindRetry, e.Kind == ferrule.KindNotice:
		return "! " + e.Text
	case e.Kind == ferrule.KindSwitch:
		return "↑ " + e.Model + " takes over (" + e.Text + ")"
	case e.Kind == ferrule.KindToolEnd && e.Call.Denied:
		return "✗ " + render.Step(e.Call, width) + ": " + render.Line(e.Call.Text(), width)
	case e.Kind == ferrule.KindProgress && (p.verbose || isTerminal(p.app.stderr)):
		return "  " + e.Text
	case !p.verbose:
	case e.Kind == ferrule.KindToolStart:
		return "→ " + render.Step(e.Call, width)
	case e.Kind == ferrule.KindToolEnd && e.Call.Failed:
		return "✗ " + e.Call.Name + ": " + render.Line(e.Call.Text(), width)
	case e.Kind == ferrule.KindToolEnd:
		return "✓ " + e.Call.Name + " in " + e.Call.Duration.Round(time.Millisecond).String()
	case e.Spend != nil:
		return "  " + e.Model + " · " + render.Spend(*e.Spend)
	}
	return ""
}

func (p progress) finish(r *ferrule.Result) {
	if r.SessionID == "" {
		return
	}
	if p.verbose {
		p.app.notef("%s", render.Summary(r))
	}
	if p.verbose || r.Failure != "" && r.Failure != ferrule.ErrStartup && r.Failure != ferrule.ErrSession {
		p.app.notef("To go on with this session, add: --resume %s", r.SessionID)
	}
}

// A textPrinter streams the answer and its displays to stdout.
type textPrinter struct {
	progress progress
	out      delayedWriter

	structured bool // only the checked JSON is printed
	printed    bool // something has been, so what follows needs a blank line
	inReply    bool
	lineEnded  bool
}

func (p *textPrinter) start(_ context.Context, agent *ferrule.Agent, _ conversation) error {
	p.structured = agent.Format != nil
	return nil
}

func (p *textPrinter) event(e ferrule.Event) error {
	switch {
	case p.structured, e.Parent != "" && e.Kind != ferrule.KindToolEnd:
	case e.Kind == ferrule.KindText:
		if !p.inReply {
			p.startParagraph()
		}
		p.inReply = true
		p.write(render.Clean(e.Text))
	case e.Kind == ferrule.KindReply:
		p.endReply()
	case e.Kind == ferrule.KindRetry && p.inReply:
		if shown := p.out.takeBack(); shown {
			p.write("\n[That reply broke off, and starts again.]\n")
		}
		p.inReply, p.printed = false, p.out.used()
	case e.Kind == ferrule.KindToolEnd && e.Call.Display != nil:
		p.startParagraph()
		p.write(p.progress.app.screen().Display(e.Call.Display))
		p.out.flush()
	}
	if line := p.progress.line(e); line != "" {
		p.progress.app.notef("%s", line)
	}
	return p.out.failure()
}

func (p *textPrinter) startParagraph() {
	if p.printed {
		p.write("\n")
	}
	p.printed = true
}

func (p *textPrinter) write(text string) {
	if text != "" {
		p.out.write(text)
		p.lineEnded = strings.HasSuffix(text, "\n")
	}
}

func (p *textPrinter) endReply() {
	if p.inReply && !p.lineEnded {
		p.write("\n")
	}
	p.inReply = false
	p.out.flush()
}

func (p *textPrinter) finish(r *ferrule.Result) error {
	if r.Failure == ferrule.ErrRefusal {
		p.inReply = p.out.takeBack()
	}
	if r.Output != nil {
		p.write(render.Clean(string(r.Output)) + "\n")
	}
	p.endReply()
	p.progress.finish(r)
	return p.out.failure()
}

// A delayedWriter gathers small writes for a moment. That saves a system call
// for each token, and lets the latest text be taken back.
type delayedWriter struct {
	w     io.Writer
	delay time.Duration

	mu      sync.Mutex
	pending bytes.Buffer
	timer   *time.Timer
	leaked  bool // the delay ran out since the last flush
	written bool
	err     error
}

func (d *delayedWriter) write(text string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.pending.WriteString(text)
	if d.timer == nil {
		d.timer = time.AfterFunc(d.delay, func() {
			d.mu.Lock()
			defer d.mu.Unlock()
			d.leaked = d.leaked || d.pending.Len() > 0
			d.drain()
		})
	}
}

func (d *delayedWriter) flush() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.leaked = false
	d.drain()
}

// takeBack drops what has been written since the last flush, and reports
// whether it came too late for some of it.
func (d *delayedWriter) takeBack() (shown bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.pending.Reset()
	shown, d.leaked = d.leaked, false
	return shown
}

func (d *delayedWriter) drain() {
	if d.timer != nil {
		d.timer.Stop()
		d.timer = nil
	}
	if d.pending.Len() > 0 && d.err == nil {
		d.written = true
		_, d.err = d.pending.WriteTo(d.w)
	}
}

func (d *delayedWriter) used() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.written
}

func (d *delayedWriter) failure() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.err
}
