package tui

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	tea "charm.land/bubbletea/v2"
)

// A panel is the live part of the terminal: the work in progress, a menu if one
// is open, and the editor.
type panel struct {
	commands    []Command
	pastPrompts func() []string
	width       *atomic.Int64
	height      int

	editor editor
	queue  []string    // entries made while a turn ran
	reader chan<- line // who waits for the next entry
	menu   *menu
	draft  string       // what the editor held when the menu opened
	at     int          // the option under the cursor
	ticked map[int]bool // of a menu that takes several

	activity activity
	drawn    []string // the activity as of the last frame
	stop     func()   // set while there is work to interrupt
	began    time.Time
	ticking  bool

	leaving bool // Ctrl-C was pressed with nothing to stop
	closed  bool
}

type frame struct{}

func (p *panel) Init() tea.Cmd {
	if p.pastPrompts == nil {
		return nil
	}
	return func() tea.Msg {
		past := p.pastPrompts()
		return func(p *panel) { p.editor.history = append(past, p.editor.history...) }
	}
}

func (p *panel) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case func(*panel):
		shown := p.activity
		// Laying out for each word would make a long reply quadratic, so growth
		// waits for a frame. What has moved to the scrollback cannot.
		if msg(p); len(p.activity.text) < len(shown.text) || shown.text == "" {
			p.drawActivity()
		}
	case frame:
		p.ticking = false
		p.drawActivity()
	case tea.WindowSizeMsg:
		if msg.Width > 0 {
			p.width.Store(int64(msg.Width))
			p.height = msg.Height
		}
	case tea.PasteMsg:
		p.editor.insert(msg.Content)
	case tea.KeyPressMsg:
		switch msg.String() {
		case "ctrl+z":
			return p, tea.Suspend
		case "ctrl+l":
			return p, tea.ClearScreen
		}
		p.press(msg)
	}
	if p.stop == nil || p.menu != nil || p.ticking {
		return p, nil
	}
	p.ticking = true
	return p, tea.Tick(time.Second/25, func(time.Time) tea.Msg { return frame{} })
}

// await has the next entry sent to reader. A menu opens with nothing selected
// and sets aside what was typed ahead, which was not meant as its answer.
func (p *panel) await(reader chan<- line, m *menu) {
	p.reader, p.menu, p.at, p.ticked = reader, m, -1, map[int]bool{}
	if m != nil {
		p.draft = p.editor.String()
		p.editor.set("")
	} else if len(p.queue) > 0 {
		p.deliver(line{text: p.queue[0]})
		p.queue = p.queue[1:]
	}
}

func (p *panel) deliver(entry line) {
	p.reader <- entry
	p.endRead()
}

func (p *panel) endRead() {
	if p.menu != nil {
		p.editor.set(p.draft)
	}
	p.reader, p.menu = nil, nil
}

func (p *panel) press(key tea.KeyPressMsg) {
	name, draft, leaving := key.String(), p.editor.String(), p.leaving
	p.leaving = false
	switch {
	case (name == "ctrl+c" || name == "esc") && p.stop != nil:
		p.stop()
		p.endRead()
		// What was typed ahead assumed that the turn would finish.
		p.editor.set(strings.TrimSpace(strings.Join(append(p.queue, p.editor.String()), "\n")))
		p.queue = nil
	case name == "ctrl+c" && !leaving:
		p.editor.set("")
		p.leaving = draft == ""
	case name == "ctrl+c", name == "ctrl+d" && draft == "":
		if p.reader != nil && p.menu == nil {
			p.deliver(line{err: io.EOF})
		}
	case p.menu != nil && draft == "" && p.pressInMenu(name):
	case name == "tab":
		if matches := p.matchingCommands(); len(matches) > 0 {
			p.editor.set(matches[0].Name + " ")
		}
	case name == "enter" && strings.HasSuffix(draft, `\`):
		p.editor.set(strings.TrimSuffix(draft, `\`) + "\n")
	case name == "enter":
		p.enter(draft)
	default:
		p.editor.press(key)
	}
}

func (p *panel) enter(draft string) {
	if strings.TrimSpace(draft) == "" {
		return
	}
	if p.editor.set(""); p.menu == nil {
		p.editor.remember(draft)
	}
	if p.reader == nil {
		p.queue = append(p.queue, draft)
	} else {
		p.deliver(line{text: draft})
	}
}

// pressInMenu reports whether the menu had a use for the key.
func (p *panel) pressInMenu(name string) bool {
	count := len(p.menu.options)
	switch {
	case count == 0:
		return false
	case name == "down", name == "tab":
		p.at = (p.at + 1) % count
	case name == "up":
		p.at = (max(p.at, 0) + count - 1) % count
	case name == "space" && p.menu.several && p.at >= 0:
		p.ticked[p.at] = !p.ticked[p.at]
	case name == "enter" && p.at >= 0:
		var numbers []string
		for i := range count {
			if p.ticked[i] {
				numbers = append(numbers, fmt.Sprint(i+1))
			}
		}
		if numbers == nil {
			numbers = []string{fmt.Sprint(p.at + 1)}
		}
		p.deliver(line{text: strings.Join(numbers, ",")})
	default:
		return false
	}
	return true
}

func (p *panel) matchingCommands() []Command {
	draft := p.editor.String()
	if p.menu != nil || !strings.HasPrefix(draft, "/") {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(p.commands), func(c Command) bool { return !strings.HasPrefix(c.Name, draft) })
}
