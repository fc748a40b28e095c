package tui

import (
	"slices"
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/render"
)

// A style colours text that flows. A [lipgloss.Style] would pad it into a box.
type style ansi.Style

// Render styles each line by itself, so that lines can be indented or dropped.
func (s style) Render(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if line != "" {
			lines[i] = ansi.Style(s).Styled(line)
		}
	}
	return strings.Join(lines, "\n")
}

func (s style) and(t style) style { return slices.Concat(s, t) }

// The colours are the terminal's own, so they suit light and dark themes alike.
var (
	bold   = style(ansi.Style{}.Bold())
	faint  = style(ansi.Style{}.Faint())
	italic = style(ansi.Style{}.Italic(true))
	red    = style(ansi.Style{}.ForegroundColor(ansi.Red))
	green  = style(ansi.Style{}.ForegroundColor(ansi.Green))
	yellow = style(ansi.Style{}.ForegroundColor(ansi.Yellow))
	cyan   = style(ansi.Style{}.ForegroundColor(ansi.Cyan))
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
