// Package chunk cuts documents into passages that follow their headings.
package chunk

import (
	"slices"
	"strings"

	"github.com/ferrule/ferrule/internal/document"
)

// BytesPerToken estimates tokens, which every model counts differently.
const BytesPerToken = 4

// A Chunk is a passage from one page.
type Chunk struct {
	Headings []string // that it stands under, outermost first
	Page     int
	Text     string
}

// Options say how to cut. Sizes are in tokens.
type Options struct {
	Size    int
	Overlap int    // repeated from the chunk before, where a section is cut
	Flat    bool   // fill chunks across headings
	Style   string // a key of [Styles]: how to tell headings that are not marked up
	Depth   int    // how many of the style's levels count; 0 is all
}

// Split cuts a document.
func Split(d *document.Document, opts Options) []Chunk {
	c := cutter{flat: opts.Flat, packer: newPacker(opts.Size, opts.Overlap)}
	style := newOutline(opts.Style, opts.Depth)
	for _, b := range d.Blocks {
		if b.Page != c.page {
			c.flush()
			c.page = b.Page
		}
		switch {
		case b.Kind == document.Heading:
			c.heading(b.Level, b.Text)
		case b.Kind == document.Paragraph && style != nil:
			c.styled(style, b.Text)
		default:
			c.text(b)
		}
	}
	c.close(0)
	c.flush()
	return c.chunks
}

// Text cuts a text that has no structure into pieces of at most size tokens.
func Text(text string, size int) []string {
	p := newPacker(size, 0)
	p.add(text, 0)
	return p.finish()
}

type section struct {
	level int
	title string
	page  int
}

type cutter struct {
	flat   bool
	packer packer
	open   []section
	bare   bool // nothing stands under the innermost heading yet
	page   int
	chunks []Chunk

	paths [][]string // the heading path at which each of the packer's pieces began
}

func (c *cutter) path() []string {
	var titles []string
	for _, s := range c.open {
		titles = append(titles, s.title)
	}
	return titles
}

func (c *cutter) text(b document.Block) {
	c.bare = false
	if b.Kind == document.Table {
		c.packer.addTable(b.Text)
	} else {
		c.packer.add(b.Text, 0)
	}
	for len(c.paths) < c.packer.begun() {
		c.paths = append(c.paths, c.path())
	}
	c.packer.separate()
}

func (c *cutter) heading(level int, title string) {
	const longest = 300
	if !c.flat {
		c.flush()
	}
	c.close(level)
	c.open = append(c.open, section{level, shorten(title, longest), c.page})
	c.bare = true
	if c.flat || len(title) > longest {
		c.text(document.Block{Text: title})
	}
}

// close ends the sections at or below a level. A heading with nothing under it
// is all that its section says, as in a list of steps, so it becomes a chunk.
func (c *cutter) close(level int) {
	if last := len(c.open) - 1; c.bare && c.open[last].level >= level {
		c.chunks = append(c.chunks, Chunk{c.path(), c.open[last].page, c.open[last].title})
	}
	c.open = slices.DeleteFunc(c.open, func(s section) bool { return s.level >= level })
}

func (c *cutter) flush() {
	for i, text := range c.packer.finish() {
		c.chunks = append(c.chunks, Chunk{c.paths[i], c.page, text})
	}
	c.paths = c.paths[:0]
}

// styled adds a paragraph whose lines may open sections. These nest inside the
// headings that are marked up.
func (c *cutter) styled(style *outline, text string) {
	const markedUp = 6
	start, end := 0, 0
	emit := func() {
		if body := strings.Trim(text[start:end], "\n"); body != "" {
			c.text(document.Block{Text: body})
		}
	}
	for line := range strings.Lines(text) {
		if level, title, whole := style.match(line); level > 0 {
			emit()
			c.heading(markedUp+level, title)
			if start = end; whole {
				start += len(line)
			}
		}
		end += len(line)
	}
	emit()
}

func shorten(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit], "") + "…"
}
