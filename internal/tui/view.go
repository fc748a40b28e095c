package tui

import (
	"fmt"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/ferrule/ferrule/internal/render"
)

func (p *panel) View() tea.View {
	if p.closed {
		return tea.NewView("")
	}
	width := p.columns()
	var above, below []string
	switch {
	case p.menu != nil:
		above = p.menuLines()
		keys := "↑ ↓ or a number, then Enter"
		if p.menu.several {
			keys = "↑ ↓ and Space, then Enter"
		}
		below = strings.Split(faint.Render(wrap(keys+" · "+p.menu.words+" · Esc stops", width)), "\n")
	case p.stop != nil:
		above = append(above, p.drawn...)
		above = append(above, faint.Render(fmt.Sprintf("%s %s · Esc stops", spinner(), time.Since(p.began).Truncate(time.Second))))
	case p.leaving:
		below = []string{faint.Render("Press Ctrl-C again to leave")}
	}
	for _, entry := range p.queue {
		above = append(above, faint.Render(render.Line("next: "+entry, width)))
	}
	for _, c := range p.matchingCommands() {
		below = append(below, faint.Render(ansi.Truncate("  "+c.usage(), width, "…")))
	}

	// A panel taller than the screen would smear itself into the scrollback.
	room := max(p.height-1, 2)
	draft, x, y := p.editor.layOut(width-3, max(room/2, 1))
	below = below[:min(len(below), room-len(draft))]
	above = last(above, room-len(draft)-len(below))
	lines := append(append(above, indent(strings.Join(draft, "\n")+" ", cyan.Render("> "), "  ")), below...)
	view := tea.NewView(strings.Join(lines, "\n"))
	view.Cursor = tea.NewCursor(x+2, len(above)+y)
	return view
}

func (p *panel) columns() int { return max(int(p.width.Load()), narrowest) }

func (p *panel) drawActivity() {
	a, width := p.activity, p.columns()
	p.drawn = nil
	if a.text != "" {
		text := ansi.Hardwrap(markdown(render.Screen{Width: width}, a.text), width, true)
		p.drawn = last(strings.Split(text+"\n", "\n"), p.height)
	} else if a.thinking != "" {
		recent := strings.ToValidUTF8(a.thinking[max(0, len(a.thinking)-4096):], "")
		for _, text := range last(strings.Split(wrap(strings.TrimSpace(render.Clean(recent)), width), "\n"), 3) {
			p.drawn = append(p.drawn, faint.Render(text))
		}
	}
	for _, s := range a.steps {
		p.drawn = append(p.drawn, stepLine(cyan.Render(spinner()), s.call, width))
		if s.progress != "" {
			p.drawn = append(p.drawn, faint.Render("  "+render.Line(s.progress, width-2)))
		}
	}
}

// menuLines shows the options around the cursor, as many as fit.
func (p *panel) menuLines() []string {
	width, options := p.columns(), p.menu.lines()
	lines := strings.Split(bold.Render(wrap(render.Clean(p.menu.title), width)), "\n")
	shown := min(len(options), max(p.height/2, 3))
	first := max(0, p.at+1-shown)
	for i := first; i < first+shown; i++ {
		mark := "  "
		if i == p.at {
			mark = cyan.Render("❯ ")
		}
		if p.menu.several {
			mark += map[bool]string{true: "[x] ", false: "[ ] "}[p.ticked[i]]
		}
		margin := ansi.StringWidth(mark)
		lines = append(lines, strings.Split(indent(wrap(options[i], width-margin), mark, strings.Repeat(" ", margin)), "\n")...)
	}
	if rest := len(options) - first - shown; rest > 0 {
		lines = append(lines, faint.Render(fmt.Sprintf("  … %d more", rest)))
	}
	return lines
}

func spinner() string {
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	return string(frames[time.Now().UnixMilli()/100%int64(len(frames))])
}

func last(lines []string, n int) []string { return lines[max(0, len(lines)-n):] }
