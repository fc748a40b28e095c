package tui

import (
	"strings"

	"charm.land/lipgloss/v2"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/render"
)

// A style is a [lipgloss.Style] for text that flows: it pads no lines.
type style func(lipgloss.Style) lipgloss.Style

func (s style) Render(text string) string {
	look := s(lipgloss.NewStyle())
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if line != "" {
			lines[i] = look.Render(line)
		}
	}
	return strings.Join(lines, "\n")
}

// The colours are the terminal's own, so they suit light and dark themes alike.
var (
	bold   style = func(s lipgloss.Style) lipgloss.Style { return s.Bold(true) }
	faint  style = func(s lipgloss.Style) lipgloss.Style { return s.Faint(true) }
	red    style = func(s lipgloss.Style) lipgloss.Style { return s.Foreground(lipgloss.Red) }
	green  style = func(s lipgloss.Style) lipgloss.Style { return s.Foreground(lipgloss.Green) }
	yellow style = func(s lipgloss.Style) lipgloss.Style { return s.Foreground(lipgloss.Yellow) }
	cyan   style = func(s lipgloss.Style) lipgloss.Style { return s.Foreground(lipgloss.Cyan) }
)

// wrap breaks text between words. A width of zero means no limit.
func wrap(text string, width int) string {
	if width <= 0 {
		return text
	}
	return lipgloss.Wrap(text, width, "")
}

// indent puts one prefix before the first line and another before the rest.
func indent(text, first, rest string) string {
	return first + strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n"+rest)
}

// display returns the whole of a display. If rich, Markdown is laid out too.
func display(screen render.Screen, d *ferrule.Display, rich bool) string {
	if d.Markdown != "" && rich {
		laidOut := bold.Render(render.Clean(d.Title)) + "\n" + markdown(screen, d.Markdown) + "\n" + faint.Render(render.Clean(d.Note))
		return strings.Trim(laidOut, "\n") + "\n"
	}
	text := screen.Display(d)
	if d.Diff == nil {
		return text
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		switch line = strings.TrimPrefix(line, "    "); {
		case strings.HasPrefix(line, "+"):
			lines[i] = green.Render(lines[i])
		case strings.HasPrefix(line, "-"):
			lines[i] = red.Render(lines[i])
		case strings.HasPrefix(line, "~"), strings.HasPrefix(line, "!"):
			lines[i] = yellow.Render(lines[i])
		}
	}
	return strings.Join(lines, "\n")
}
