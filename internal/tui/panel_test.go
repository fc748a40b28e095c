package tui

import (
	"io"
	"strings"
	"sync/atomic"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/ferrule/ferrule"
)

func newPanel() *panel {
	p := &panel{width: new(atomic.Int64), commands: []Command{{Name: "/model"}, {Name: "/reset"}}}
	p.Update(tea.WindowSizeMsg{Width: 30, Height: 12})
	return p
}

// press takes key names, ^x for Ctrl-X, and text to type, with spaces between them.
func press(p *panel, keys string) {
	named := map[string]rune{"ENTER": tea.KeyEnter, "UP": tea.KeyUp, "DOWN": tea.KeyDown, "LEFT": tea.KeyLeft, "TAB": tea.KeyTab, "SPACE": tea.KeySpace}
	for key := range strings.FieldsSeq(keys) {
		if code, ok := named[key]; ok {
			p.Update(tea.KeyPressMsg{Code: code})
		} else if key[0] == '^' {
			p.Update(tea.KeyPressMsg{Code: rune(key[1]), Mod: tea.ModCtrl})
		} else {
			for _, r := range strings.ReplaceAll(key, "_", " ") {
				p.Update(tea.KeyPressMsg{Code: r, Text: string(r)})
			}
		}
	}
}

func TestEditing(t *testing.T) {
	for keys, want := range map[string]string{
		"one_two ^w three ^a x":         "xone three",
		"東京 LEFT ^h":                    "京",
		`a\ ENTER b ^j c UP x ^a ^k`:    "a\n\nc",
		"old ENTER new ENTER UP UP":     "old",
		"old ENTER draft UP DOWN !":     "draft!",
		"/r TAB":                        "/reset ",
		"gone ^c":                       "",
		"UP DOWN ^w ^h ^d LEFT ^u ^k .": ".",
	} {
		p := newPanel()
		if press(p, keys); p.editor.String() != want {
			t.Errorf("%s gave %q, want %q", keys, p.editor.String(), want)
		}
	}
}

func TestTypingAheadApprovesNothing(t *testing.T) {
	p, entered := newPanel(), make(chan line, 1)
	p.stop = func() {}
	press(p, "1 ENTER yes")
	p.await(entered, &menu{options: []ferrule.Option{{Label: "Yes"}, {Label: "No"}}})
	if press(p, "ENTER ENTER"); len(entered) > 0 {
		t.Fatalf("the menu was answered with %v", <-entered)
	}
	if press(p, "UP ENTER"); (<-entered).text != "2" || p.editor.String() != "yes" {
		t.Errorf("wrong choice, or the draft became %q", p.editor.String())
	}
	if p.await(entered, nil); (<-entered).text != "1" {
		t.Error("the queued entry was lost")
	}
}

func TestCtrlC(t *testing.T) {
	p, entered, stopped := newPanel(), make(chan line, 1), false
	p.stop = func() { stopped = true }
	if press(p, "queued ENTER draft ^c"); !stopped || p.editor.String() != "queued\ndraft" {
		t.Errorf("stopped = %t, with the draft %q", stopped, p.editor.String())
	}
	p.stop = nil
	p.await(entered, nil)
	if press(p, "^c ^c"); len(entered) > 0 {
		t.Fatal("it left without a warning")
	}
	if press(p, "^c"); (<-entered).err != io.EOF { //nolint:errorlint // it is never wrapped
		t.Error("it did not leave")
	}
}

func TestPanelFitsTheScreen(t *testing.T) {
	long := strings.Repeat("東京 word\r", 100) + strings.Repeat("x", 500)
	options := make([]ferrule.Option, 40)
	for _, m := range []*menu{nil, {title: long, options: options}} {
		p := newPanel()
		p.Update(func(p *panel) { p.stop, p.activity.text = func() {}, "```\n"+long })
		p.await(make(chan line, 1), m)
		p.Update(tea.PasteMsg{Content: long})
		view := p.View()
		lines := strings.Split(view.Content, "\n")
		if len(lines) > 11 || view.Cursor.Y >= len(lines) || view.Cursor.X >= 30 {
			t.Errorf("%d lines, with the cursor at %v", len(lines), view.Cursor.Position)
		}
		for _, text := range lines {
			if ansi.StringWidth(text) > 30 {
				t.Errorf("too wide: %q", text)
			}
		}
	}
}
