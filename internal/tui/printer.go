package tui

import (
	"cmp"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/render"
	"github.com/ferrule/ferrule/llm"
)

// An activity is the work in progress.
type activity struct {
	text     string // Markdown that has not settled
	thinking string
	steps    []step
}

// A step is a tool call that is running.
type step struct {
	call     *ferrule.ToolCall
	progress string
}

// previewRows is how much of a table is shown before /rows is asked for.
const previewRows = 40

// A printer turns events into text on a console.
type printer struct {
	out  console
	rich bool // whether to stream and lay out Markdown; otherwise whole replies are printed as they are

	stream    stream
	streamed  bool // whether the reply in progress has sent any text
	thinking  strings.Builder
	steps     []step
	afterStep bool // steps stand together, with a blank line after the last
	lastTable *ferrule.Display
}

// Replay writes a stored session as plain text. read fetches a display by its ID.
func Replay(w io.Writer, screen render.Screen, entries []ferrule.Event, read func(id string) (*ferrule.Display, error)) error {
	p := &printer{out: newPlain(nil, w, w, screen, false)}
	return p.replay(entries, read)
}

func (p *printer) replay(entries []ferrule.Event, read func(id string) (*ferrule.Display, error)) error {
	defer p.finish()
	for _, e := range entries {
		switch {
		case e.Kind == ferrule.KindPrompt && e.Parent == "":
			p.prompt(llm.TextOf(e.Blocks))
		case e.Kind == ferrule.KindToolEnd && e.Call.Display != nil:
			call := *e.Call
			var err error
			if call.Display, err = read(call.Display.ID); err != nil {
				return err
			}
			e.Call = &call
		}
		if p.event(e); e.Kind == ferrule.KindDone && e.Result.Error != "" {
			p.failure(e.Result.Error)
		}
	}
	return nil
}

func (p *printer) event(e ferrule.Event) {
	at := slices.IndexFunc(p.steps, func(s step) bool { return s.call.ID == e.CallID || e.Call != nil && s.call.ID == e.Call.ID })
	switch e.Kind {
	case ferrule.KindText:
		if p.rich {
			p.streamed = true
			p.thinking.Reset()
			p.say(p.stream.add(e.Text))
		}
	case ferrule.KindThinking:
		p.thinking.WriteString(e.Text)
	case ferrule.KindReply:
		if e.Parent == "" {
			p.reply(e.Reply.Message)
		}
	case ferrule.KindRetry:
		if e.Parent == "" {
			if p.streamed {
				e.Text = "The reply above broke off and starts again: " + e.Text
			}
			p.endReply()
		}
		p.notice(e.Text)
	case ferrule.KindNotice:
		p.notice(e.Text)
	case ferrule.KindSwitch:
		p.notice("Switched to " + e.Model + " (" + e.Text + ")")
	case ferrule.KindToolStart:
		p.steps = append(p.steps, step{call: e.Call})
	case ferrule.KindProgress:
		if at >= 0 {
			p.steps[at].progress = e.Text
		}
	case ferrule.KindToolEnd:
		if at >= 0 {
			p.steps = slices.Delete(p.steps, at, at+1)
		}
		p.toolEnd(e.Call)
	case ferrule.KindAsk:
		p.endSteps()
	case ferrule.KindDone:
		p.finish()
		if e.Result.Turns > 0 {
			p.out.note(faint.Render(wrap(render.Clean(render.Summary(e.Result)), p.out.screen().Width)) + "\n")
		}
	default:
		return
	}
	p.refresh()
}

func (p *printer) refresh() {
	p.out.show(activity{text: p.stream.pending.String(), thinking: p.thinking.String(), steps: slices.Clone(p.steps)})
}

func (p *printer) prompt(text string) {
	p.endSteps()
	p.out.note(bold.Render(indent(wrap(render.Clean(text), p.out.screen().Width-2), "> ", "  ")) + "\n")
}

// say prints a finished part of an answer.
func (p *printer) say(text string) {
	if strings.TrimSpace(text) == "" {
		return
	}
	p.refresh() // or it would be on the screen twice for a moment
	p.endSteps()
	if p.rich {
		p.out.print(markdown(p.out.screen(), text) + "\n")
	} else {
		p.out.print(strings.TrimSpace(render.Clean(text)) + "\n")
	}
}

func (p *printer) reply(message llm.Message) {
	if !p.streamed {
		p.say(message.Text())
	}
	p.endReply()
	var sources []string
	for _, b := range message.Blocks {
		for _, s := range b.Sources {
			if line := render.Line(s.Title, 60) + " " + render.Line(s.URL, 2000); !slices.Contains(sources, line) {
				sources = append(sources, line)
			}
		}
	}
	if sources != nil {
		p.out.print(faint.Render("Sources:\n"+strings.Join(sources, "\n")) + "\n")
	}
	// The newest models say what they are about to do only in their thinking.
	if len(message.ToolCalls()) > 0 && message.Text() == "" && message.Blocks[0].Kind == llm.BlockThinking && p.rich {
		p.out.note(faint.Render(render.Line(message.Blocks[0].Text, p.width())))
	}
}

func (p *printer) endReply() {
	rest := p.stream.pending.String()
	p.stream, p.streamed = stream{}, false
	p.thinking.Reset()
	p.say(rest)
}

func (p *printer) toolEnd(call *ferrule.ToolCall) {
	p.refresh()
	mark, took := green.Render("✓"), ""
	if call.Failed {
		mark = red.Render("✗")
	}
	if call.Duration >= time.Second/10 {
		took = " " + call.Duration.Round(time.Second/10).String()
	}
	p.out.note(stepLine(mark, call, p.width()-len(took)) + faint.Render(took))
	if p.afterStep = true; call.Failed {
		p.out.note(red.Render("  " + render.Line(call.Text(), p.width()-2)))
	}

	d := call.Display
	if d == nil {
		return
	}
	if d.Table != nil {
		if p.lastTable = d; p.rich && len(d.Table.Rows) > previewRows {
			preview := *d
			preview.Table = &ferrule.Table{Columns: d.Table.Columns, Rows: d.Table.Rows[:previewRows], Links: d.Table.Links}
			preview.Note = strings.TrimSuffix("/rows shows or saves them all · "+d.Note, " · ")
			d = &preview
		}
	}
	p.endSteps()
	p.out.print(display(p.out.screen(), d, p.rich))
}

func stepLine(mark string, call *ferrule.ToolCall, width int) string {
	if call.Parent != "" { // a subagent's
		mark, width = "  "+mark, width-2
	}
	return mark + " " + render.Step(call, max(width-2, narrowest))
}

func (p *printer) endSteps() {
	if p.afterStep {
		p.afterStep = false
		p.out.note("")
	}
}

func (p *printer) notice(text string) {
	p.out.note(yellow.Render(wrap(render.Clean(text), p.out.screen().Width)))
	p.afterStep = true
}

func (p *printer) failure(text string) {
	p.out.note(red.Render(wrap("Error: "+render.Clean(text), p.out.screen().Width)) + "\n")
}

// finish keeps what had arrived of a reply, and clears the work in progress.
func (p *printer) finish() {
	p.steps = nil
	p.endReply()
	p.endSteps()
	p.refresh()
}

// width is the room for a line that is cut rather than wrapped.
func (p *printer) width() int { return cmp.Or(p.out.screen().Width, 160) }
