package render

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/ferrule/ferrule"
)

// A Screen describes where text goes. The zero value is a file or a pipe.
type Screen struct {
	Width int  // in columns; zero means no limit
	Links bool // whether to write hyperlinks
}

const (
	columnGap = "  "
	minColumn = 8 // a column is never squeezed below this
)

// Table aligns a table in columns. Cells wrap to fit the screen and are never
// cut. With more columns than fit, each row becomes a list of its fields.
func (s Screen) Table(t *ferrule.Table) string {
	header := make([]string, len(t.Columns))
	widths := make([]int, len(t.Columns))
	numeric := slices.Repeat([]bool{len(t.Rows) > 0}, len(t.Columns))
	for c, name := range t.Columns {
		header[c] = cellText(name)
		widths[c] = max(1, textWidth(header[c]))
	}
	cells := make([][]string, len(t.Rows))
	for r, row := range t.Rows {
		cells[r] = make([]string, len(t.Columns))
		for c, cell := range row[:min(len(row), len(t.Columns))] {
			cells[r][c] = cellText(cell)
			widths[c] = max(widths[c], textWidth(cells[r][c]))
			numeric[c] = numeric[c] && isNumber(cell)
		}
	}
	if !fit(widths, s.Width) {
		return s.records(t, header, cells)
	}

	var out strings.Builder
	rule := make([]string, len(widths))
	for c, width := range widths {
		rule[c] = strings.Repeat("─", width)
	}
	writeRow(&out, header, widths, numeric, nil)
	writeRow(&out, rule, widths, numeric, nil)
	for r, row := range cells {
		writeRow(&out, row, widths, numeric, s.links(t, r))
	}
	return out.String()
}

func cellText(cell any) string { return strings.ReplaceAll(Clean(Value(cell)), "\t", " ") }

func textWidth(text string) int {
	width := 0
	for line := range strings.SplitSeq(text, "\n") {
		width = max(width, ansi.StringWidth(line))
	}
	return width
}

func isNumber(cell any) bool {
	switch cell.(type) {
	case nil, int, int64, float64, json.Number:
		return true
	}
	return false
}

// fit narrows the widest columns until the row fits, and reports whether it does.
func fit(widths []int, room int) bool {
	if room == 0 || len(widths) == 0 {
		return true
	}
	for limit := min(slices.Max(widths), room); ; limit-- {
		total := len(columnGap) * (len(widths) - 1)
		for c := range widths {
			widths[c] = min(widths[c], limit)
			total += widths[c]
		}
		if total <= room || limit <= minColumn {
			return total <= room
		}
	}
}

func writeRow(out *strings.Builder, cells []string, widths []int, alignRight []bool, links []string) {
	lines, height := make([][]string, len(cells)), 1
	for c, cell := range cells {
		if len(cell) > widths[c] {
			cell = ansi.Wrap(cell, widths[c], ",/")
		}
		lines[c] = strings.Split(cell, "\n")
		height = max(height, len(lines[c]))
	}
	for i := range height {
		var line strings.Builder
		for c := range cells {
			text := ""
			if i < len(lines[c]) {
				text = lines[c][i]
			}
			pad := strings.Repeat(" ", max(0, widths[c]-ansi.StringWidth(text)))
			if text = hyperlink(text, links, c); alignRight[c] {
				text, pad = pad, text
			}
			line.WriteString(text + pad + columnGap)
		}
		out.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
}

func (s Screen) records(t *ferrule.Table, header []string, cells [][]string) string {
	label := 1
	for _, name := range header {
		label = max(label, min(textWidth(name), s.Width/3))
	}
	widths := []int{label, max(minColumn, s.Width-label-len(columnGap))}
	var out strings.Builder
	for r, row := range cells {
		if r > 0 {
			out.WriteString("\n")
		}
		links := s.links(t, r)
		for c, cell := range row {
			writeRow(&out, []string{header[c], cell}, widths, []bool{false, false}, []string{"", linkAt(links, c)})
		}
	}
	return out.String()
}

func (s Screen) links(t *ferrule.Table, row int) []string {
	if s.Links && row < len(t.Links) {
		return t.Links[row]
	}
	return nil
}

// linkAt returns a cell's link if it is a plain web address.
func linkAt(links []string, column int) string {
	if column >= len(links) {
		return ""
	}
	link := links[column]
	web := strings.HasPrefix(link, "https://") || strings.HasPrefix(link, "http://")
	if !web || strings.ContainsFunc(link, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`<>|\`, r) }) {
		return ""
	}
	return link
}

func hyperlink(text string, links []string, column int) string {
	if link := linkAt(links, column); link != "" && text != "" {
		return ansi.SetHyperlink(link) + text + ansi.ResetHyperlink()
	}
	return text
}
