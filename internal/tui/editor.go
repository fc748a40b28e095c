package tui

import (
	"slices"
	"strings"
	"unicode"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/ferrule/ferrule/internal/render"
)

// An editor holds a draft of any number of lines, with a shell's keys and
// history. The text area of Bubbles is not used because its clipboard package
// searches PATH whenever any command starts.
type editor struct {
	text   []rune
	cursor int

	history []string
	back    int    // how far into the history the draft is from
	shelved string // the draft that browsing replaced
}

func (e *editor) String() string { return string(e.text) }

func (e *editor) set(text string) {
	e.text, e.back = []rune(text), 0
	e.cursor = len(e.text)
}

func (e *editor) remember(entry string) { e.history = slices.Compact(append(e.history, entry)) }

func (e *editor) insert(text string) {
	// Terminals paste line ends as carriage returns.
	added := []rune(render.Clean(strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")))
	e.text = slices.Insert(e.text, e.cursor, added...)
	e.cursor += len(added)
}

func (e *editor) press(key tea.KeyPressMsg) {
	left, right := max(e.cursor-1, 0), min(e.cursor+1, len(e.text))
	switch key.String() {
	case "alt+enter", "shift+enter", "ctrl+j":
		e.insert("\n")
	case "left", "ctrl+b":
		e.cursor = left
	case "right", "ctrl+f":
		e.cursor = right
	case "alt+left", "ctrl+left", "alt+b":
		e.cursor = e.wordStart()
	case "alt+right", "ctrl+right", "alt+f":
		e.cursor = e.wordEnd()
	case "home", "ctrl+a":
		e.cursor = e.lineStart(e.cursor)
	case "end", "ctrl+e":
		e.cursor = e.lineEnd(e.cursor)
	case "up", "ctrl+p":
		e.up()
	case "down", "ctrl+n":
		e.down()
	case "backspace", "shift+backspace", "ctrl+h":
		e.remove(left, e.cursor)
	case "delete", "ctrl+d":
		e.remove(e.cursor, right)
	case "ctrl+w", "alt+backspace", "ctrl+backspace":
		e.remove(e.wordStart(), e.cursor)
	case "ctrl+u":
		e.remove(e.lineStart(e.cursor), e.cursor)
	case "ctrl+k":
		e.remove(e.cursor, e.lineEnd(e.cursor))
	default:
		e.insert(key.Text)
	}
}

func (e *editor) remove(from, to int) { e.text, e.cursor = slices.Delete(e.text, from, to), from }

func (e *editor) up() {
	if start := e.lineStart(e.cursor); start > 0 {
		e.cursor = min(e.lineStart(start-1)+e.cursor-start, start-1)
	} else if e.back < len(e.history) {
		e.browse(e.back + 1)
	}
}

func (e *editor) down() {
	if end := e.lineEnd(e.cursor); end < len(e.text) {
		e.cursor = min(end+1+e.cursor-e.lineStart(e.cursor), e.lineEnd(end+1))
	} else if e.back > 0 {
		e.browse(e.back - 1)
	}
}

func (e *editor) browse(back int) {
	if e.back == 0 {
		e.shelved = e.String()
	}
	if back == 0 {
		e.set(e.shelved)
	} else {
		e.set(e.history[len(e.history)-back])
	}
	e.back = back
}

func (e *editor) lineStart(at int) int { return e.skipBack(at, inLine) }
func (e *editor) lineEnd(at int) int   { return e.skip(at, inLine) }
func (e *editor) wordStart() int       { return e.skipBack(e.skipBack(e.cursor, unicode.IsSpace), inWord) }
func (e *editor) wordEnd() int         { return e.skip(e.skip(e.cursor, unicode.IsSpace), inWord) }

func inLine(r rune) bool { return r != '\n' }
func inWord(r rune) bool { return !unicode.IsSpace(r) }

func (e *editor) skip(at int, over func(rune) bool) int {
	for at < len(e.text) && over(e.text[at]) {
		at++
	}
	return at
}

func (e *editor) skipBack(at int, over func(rune) bool) int {
	for at > 0 && over(e.text[at-1]) {
		at--
	}
	return at
}

// layOut returns at most height rows of the draft, and the cursor's place in them.
func (e *editor) layOut(width, height int) (rows []string, x, y int) {
	// Only what is near the cursor can show, and a paste may be huge.
	from, to := max(0, e.cursor-2*width*height), min(len(e.text), e.cursor+2*width*height)
	split := func(text []rune) []string {
		return strings.Split(ansi.Hardwrap(strings.ReplaceAll(string(text), "\t", " "), width, true), "\n")
	}
	before := split(e.text[from:e.cursor])
	x, y = ansi.StringWidth(before[len(before)-1]), len(before)-1
	rows = split(e.text[from:to])
	top := max(0, y+1-height)
	return rows[top:min(len(rows), top+height)], x, y - top
}
