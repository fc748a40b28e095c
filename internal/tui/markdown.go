package tui

import (
	"fmt"
	"strings"
	"sync"

	"charm.land/lipgloss/v2"
	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	gfm "github.com/yuin/goldmark/v2/extension/ast"
	"github.com/yuin/goldmark/v2/parser"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/render"
)

var markdownParser = sync.OnceValue(func() parser.Parser {
	return parser.New(parser.WithExtensions(extension.NewTableParser()))
})

// markdown lays text out for a screen. It hides nothing, since plans are
// approved by what it shows: addresses follow their links, and HTML stays text.
func markdown(screen render.Screen, text string) string {
	d := document(render.Clean(text))
	return d.blocks(markdownParser().Parse(d), screen.Width, "\n\n")
}

// A document is the source that a syntax tree points into.
type document []byte

const narrowest = 10 // deep nesting never squeezes text below this

func (d document) blocks(parent ast.Node, width int, gap string) string {
	var parts []string
	for n := range parent.Children() {
		parts = append(parts, d.block(n, max(width, narrowest)))
	}
	return strings.Join(parts, gap)
}

func (d document) block(node ast.Node, width int) string {
	switch n := node.(type) {
	case *ast.Heading:
		return wrap(d.inline(n, bold), width)
	case *ast.ThematicBreak:
		return faint.Render(strings.Repeat("─", min(width, 40)))
	case *ast.CodeBlock: // left for the terminal to wrap, so that it can be copied
		return cyan.Render(strings.TrimRight(n.Value.Str(d), "\n"))
	case *ast.HTMLBlock:
		return strings.TrimRight(n.Value.Str(d), "\n")
	case *ast.LinkReferenceDefinition:
		return faint.Render(fmt.Sprintf("[%s]: %s %s", n.Label.Str(d), n.Destination.Str(d), n.Title.Str(d)))
	case *ast.Blockquote:
		bar := faint.Render("│ ")
		return indent(d.blocks(n, width-2, "\n\n"), bar, bar)
	case *ast.List:
		return d.list(n, width)
	case *gfm.Table:
		return d.table(n, width)
	}
	return wrap(d.inline(node, nil), width)
}

func (d document) list(list *ast.List, width int) string {
	gap := "\n\n"
	if list.IsTight {
		gap = "\n"
	}
	var items []string
	for item := range list.Children() {
		marker := "• "
		if list.IsOrdered() {
			marker = fmt.Sprintf("%d. ", list.Start+len(items))
		}
		margin := lipgloss.Width(marker)
		items = append(items, indent(d.blocks(item, width-margin, gap), marker, strings.Repeat(" ", margin)))
	}
	return strings.Join(items, gap)
}

func (d document) table(node *gfm.Table, width int) string {
	var table ferrule.Table
	_ = ast.Walk(node, func(n ast.Node, entering bool) (ast.WalkStatus, error) { // it returns only this function's errors
		_, isRow := n.(*gfm.TableRow)
		_, isCell := n.(*gfm.TableCell)
		switch last := len(table.Rows) - 1; {
		case entering && isRow:
			table.Rows = append(table.Rows, nil)
		case entering && isCell && last < 0:
			table.Columns = append(table.Columns, d.inline(n, nil))
		case entering && isCell:
			table.Rows[last] = append(table.Rows[last], d.inline(n, nil))
		}
		return ast.WalkContinue, nil
	})
	return strings.TrimRight(render.Screen{Width: width}.Table(&table), "\n")
}

func (d document) inline(parent ast.Node, look style) string {
	var out strings.Builder
	// Values are cleaned again, because an entity such as &#27; has been decoded.
	write := func(look style, text string) { out.WriteString(look.Render(render.Clean(text))) }
	link := func(n ast.Node, address, title string) {
		out.WriteString(d.inline(n, look))
		write(look.and(faint), " ("+strings.TrimSpace(address+" "+title)+")")
	}
	for node := range parent.Children() {
		switch n := node.(type) {
		case *ast.Text:
			if write(look, n.Value.Value(d)); n.SoftLineBreak() || n.HardLineBreak() {
				out.WriteByte('\n')
			}
		case *ast.Strong:
			out.WriteString(d.inline(n, look.and(bold)))
		case *ast.Emphasis:
			out.WriteString(d.inline(n, look.and(italic)))
		case *ast.CodeSpan:
			write(look.and(cyan), n.Value.Value(d))
		case *ast.RawHTML:
			write(look, n.Value.Str(d))
		case *ast.AutoLink:
			write(look, n.Label.Value(d))
		case *ast.Link:
			link(n, n.Destination.Value(d), n.Title.Value(d))
		case *ast.Image:
			link(n, n.Destination.Value(d), n.Title.Value(d))
		}
	}
	return out.String()
}

// A stream cuts Markdown, as it arrives, into pieces that later text cannot change.
type stream struct {
	pending strings.Builder
	scanned int    // how much of pending has been read, in whole lines
	fence   string // what opened the code block that is still open
	blank   bool   // whether the next text that is not indented begins a block
}

// add returns what has settled: all before the last block that has begun.
func (s *stream) add(text string) (settled string) {
	s.pending.WriteString(text)
	if !s.blank && !strings.Contains(text, "\n") {
		return ""
	}
	all, cut := s.pending.String(), 0
	for line := range strings.Lines(all[s.scanned:]) {
		if s.blank && !strings.ContainsRune(" \t\r\n", rune(line[0])) {
			cut, s.blank = s.scanned, false
		}
		if !strings.HasSuffix(line, "\n") {
			break
		}
		s.scanned += len(line)
		line = strings.TrimSpace(line)
		s.blank = line == "" && s.fence == ""
		marks := line[:len(line)-len(strings.TrimLeft(line, "`~"))]
		if s.fence == "" && len(marks) >= 3 {
			s.fence = marks
		} else if line == marks && strings.HasPrefix(marks, s.fence) {
			s.fence = ""
		}
	}
	if cut > 0 {
		s.pending.Reset()
		s.pending.WriteString(all[cut:])
		s.scanned -= cut
	}
	return all[:cut]
}
