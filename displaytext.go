package ferrule

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Text renders all of the display as plain text, for a viewer that cannot draw
// it. Tables are laid out as in Markdown. A nil display has no text.
func (d *Display) Text() string {
	if d == nil {
		return ""
	}
	var body strings.Builder
	switch {
	case d.Table != nil:
		d.Table.writeText(&body)
	case d.Image != nil:
		body.WriteString(cmp.Or(d.Image.Text, "(an image)"))
	case d.Graph != nil:
		d.Graph.writeText(&body)
	default:
		for _, change := range d.Diff {
			change.writeText(&body)
		}
		body.WriteString(d.Markdown)
	}
	return joinLines(d.Title, strings.TrimRight(body.String(), "\n"), d.Note)
}

// oneLine keeps a value from passing for further rows or changes.
func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func (t *Table) writeText(w *strings.Builder) {
	writeRow := func(cells []string) {
		for _, cell := range cells {
			w.WriteString("| " + strings.ReplaceAll(oneLine(cell), "|", `\|`) + " ")
		}
		w.WriteString("|\n")
	}
	writeRow(t.Columns)
	writeRow(slices.Repeat([]string{"---"}, len(t.Columns)))
	for _, row := range t.Rows {
		cells := make([]string, len(row))
		for i, value := range row {
			if value != nil {
				cells[i] = fmt.Sprint(value)
			}
		}
		writeRow(cells)
	}
}

func (c Change) writeText(w *strings.Builder) {
	fmt.Fprintf(w, "%s %s\n", c.Action, oneLine(c.Subject))
	for _, f := range c.Fields {
		fmt.Fprintf(w, "  %s: %q -> %q\n", oneLine(f.Field), f.Old, f.New)
	}
	if c.Patch != "" {
		fmt.Fprintln(w, strings.TrimRight(c.Patch, "\n"))
	}
	if c.Note != "" {
		fmt.Fprintf(w, "  (%s)\n", oneLine(c.Note))
	}
}

func (g *Graph) writeText(w *strings.Builder) {
	labels := make(map[string]string, len(g.Nodes))
	for _, n := range g.Nodes {
		labels[n.ID] = n.Label
		fmt.Fprintln(w, oneLine(n.Label+" "+n.Detail))
	}
	for _, e := range g.Edges {
		fmt.Fprintln(w, oneLine(labels[e.From]+" -- "+labels[e.To]+" "+e.Label))
	}
}
