package document

import (
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

func readHTML(text string) (*Document, error) {
	root, err := html.Parse(strings.NewReader(text))
	if err != nil {
		return nil, fmt.Errorf("the HTML is broken: %w", err)
	}
	var r htmlReader
	r.doc.add(Block{Kind: Heading, Level: 1, Text: clean(missingTitle(root))})
	r.walk(root)
	r.flush()
	return &r.doc, nil
}

// missingTitle returns the title of a page that has no h1 to name it.
func missingTitle(root *html.Node) (title string) {
	for n := range root.Descendants() {
		switch {
		case n.DataAtom == atom.H1:
			return ""
		case n.DataAtom == atom.Title && n.Parent.DataAtom == atom.Head && n.FirstChild != nil:
			title = n.FirstChild.Data
		}
	}
	return title
}

// htmlReader collects the text that a browser would show.
type htmlReader struct {
	doc    Document
	inline strings.Builder // the open paragraph, with "\n" only for <br>
	marker string          // of the list item whose text comes next
}

func (r *htmlReader) flush() {
	var lines []string
	for line := range strings.SplitSeq(clean(r.inline.String()), "\n") {
		if line = oneLine(line); line != "" {
			lines = append(lines, line)
		}
	}
	r.inline.Reset()
	if len(lines) > 0 {
		r.doc.add(Block{Text: r.marker + strings.Join(lines, "\n")})
		r.marker = ""
	}
}

func (r *htmlReader) children(n *html.Node) {
	for c := range n.ChildNodes() {
		r.walk(c)
	}
}

func (r *htmlReader) walk(n *html.Node) {
	if n.Type == html.TextNode {
		r.inline.WriteString(strings.ReplaceAll(n.Data, "\n", " "))
		return
	}
	switch n.DataAtom {
	case atom.Head, atom.Script, atom.Style, atom.Noscript, atom.Template, atom.Svg, atom.Nav, atom.Iframe:
	case atom.Br:
		r.inline.WriteByte('\n')
	case atom.Img:
		r.inline.WriteString(" " + htmlAttr(n, "alt") + " ")
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		r.flush()
		r.doc.add(Block{Kind: Heading, Level: int(n.Data[1] - '0'), Text: strings.TrimSuffix(shownText(n), "¶")})
	case atom.Pre:
		r.flush()
		r.doc.add(Block{Kind: Code, Text: "```\n" + preformatted(n) + "\n```"})
	case atom.Table:
		r.flush()
		r.table(n)
	case atom.Ul, atom.Ol:
		r.flush()
		r.list(n)
	case atom.P, atom.Div, atom.Section, atom.Article, atom.Main, atom.Aside, atom.Header, atom.Footer,
		atom.Blockquote, atom.Li, atom.Dt, atom.Dd, atom.Figure, atom.Figcaption, atom.Details, atom.Summary,
		atom.Hr, atom.Address, atom.Form, atom.Caption, atom.Td, atom.Th, atom.Option:
		r.flush()
		r.children(n)
		r.flush()
	default:
		r.children(n)
	}
}

func (r *htmlReader) list(n *html.Node) {
	number, err := strconv.Atoi(htmlAttr(n, "start"))
	if err != nil {
		number = 1
	}
	for item := range n.ChildNodes() {
		if item.DataAtom == atom.Li {
			r.marker = "- "
			if n.DataAtom == atom.Ol {
				r.marker = strconv.Itoa(number) + ". "
				number++
			}
		}
		r.walk(item)
		r.marker = ""
	}
}

func (r *htmlReader) table(n *html.Node) {
	for d := range n.Descendants() {
		if d.DataAtom == atom.Table || d.DataAtom == atom.H1 || d.DataAtom == atom.H2 {
			r.children(n) // it lays out the page and holds no data
			return
		}
	}
	var (
		rows  [][]string
		spans = map[int]int{} // column to the last row that a cell above covers
	)
	for d := range n.Descendants() {
		if d.DataAtom == atom.Caption {
			r.walk(d)
		}
		if d.DataAtom != atom.Tr {
			continue
		}
		var cells []string
		for c := range d.ChildNodes() {
			if c.DataAtom != atom.Td && c.DataAtom != atom.Th {
				continue
			}
			for len(rows) > 0 && spans[len(cells)] >= len(rows) {
				cells = append(cells, cell(rows[len(rows)-1], len(cells)))
			}
			spans[len(cells)] = len(rows) + span(htmlAttr(c, "rowspan")) - 1
			cells = append(cells, shownText(c))
			cells = append(cells, make([]string, span(htmlAttr(c, "colspan"))-1)...)
		}
		rows = append(rows, cells)
	}
	r.doc.add(Block{Kind: Table, Text: markdownTable(rows)})
}

// shownText returns the text inside n on one line.
func shownText(n *html.Node) string {
	var r htmlReader
	r.children(n)
	r.flush()
	return oneLine(r.doc.Markdown())
}

func preformatted(n *html.Node) string {
	var b strings.Builder
	for d := range n.Descendants() {
		if d.Type == html.TextNode {
			b.WriteString(d.Data)
		} else if d.DataAtom == atom.Br {
			b.WriteByte('\n')
		}
	}
	return strings.Trim(clean(b.String()), "\n")
}

func htmlAttr(n *html.Node, name string) string {
	for _, a := range n.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}
