package document

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A sheet is a grid of trimmed text: a worksheet or a CSV file.
type sheet struct {
	name string
	rows []row // without the empty ones
}

type row struct {
	number int      // as a spreadsheet or an editor shows it
	cells  []string // without empty ones at the end
}

func (s *sheet) add(number int, cells []string) {
	for i, c := range cells {
		cells[i] = strings.TrimSpace(c)
	}
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	if len(cells) > 0 {
		s.rows = append(s.rows, row{number, cells})
	}
}

func cell(cells []string, i int) string {
	if i < len(cells) {
		return cells[i]
	}
	return ""
}

func filled(cells []string) []string {
	return slices.DeleteFunc(slices.Clone(cells), func(c string) bool { return c == "" })
}

// span reads how many rows or columns a merged cell covers.
func span(attr string) int {
	n, _ := strconv.Atoi(attr)
	return min(max(n, 1), 1000)
}

func readSheets(ext string, data []byte, name string, delimiter rune) ([]sheet, error) {
	if ext == ".xlsx" {
		return readXLSX(data, name)
	}
	text, err := decode(data)
	if err != nil {
		return nil, err
	}
	s, err := readCSV(unfence(text), delimiter)
	return []sheet{s}, err
}

// header returns the index of the row that names the columns: the first that is
// about as full as the table, which passes over titles and export details.
func (s *sheet) header() int {
	var widths []int
	for _, r := range s.rows[:min(len(s.rows), 30)] {
		widths = append(widths, len(filled(r.cells)))
	}
	widest := slices.Max(widths)
	return slices.IndexFunc(widths, func(w int) bool { return w*3 > widest*2 })
}

func sheetsDocument(sheets []sheet, area string) (*Document, error) {
	if area != "" && len(sheets) > 0 {
		s, err := sheets[0].crop(area)
		if err != nil {
			return nil, err
		}
		sheets = []sheet{s}
	}
	var d Document
	for _, s := range sheets {
		if len(s.rows) == 0 {
			continue
		}
		d.add(Block{Kind: Heading, Level: 2, Text: s.name})
		var table [][]string
		header := s.header()
		for i, r := range s.rows {
			if i < header && area == "" {
				d.add(Block{Text: strings.Join(filled(r.cells), " | ")})
			} else {
				table = append(table, r.cells)
			}
		}
		d.add(Block{Kind: Table, Text: markdownTable(table)})
	}
	return &d, nil
}

// crop returns the part of s in a range such as B2:D9, B:D, 2:9 or B2.
func (s *sheet) crop(area string) (sheet, error) {
	from, to, ok := strings.Cut(strings.ReplaceAll(area, "$", ""), ":")
	if !ok {
		to = from
	}
	left, top, ok1 := parseCell(from)
	right, bottom, ok2 := parseCell(to)
	if !ok1 || !ok2 || right != 0 && right < left || bottom != 0 && bottom < top {
		return sheet{}, fmt.Errorf("range %q is not of the form A1:D20", area)
	}
	out := sheet{name: s.name}
	for _, r := range s.rows {
		if r.number < top || bottom != 0 && r.number > bottom {
			continue
		}
		cells := r.cells
		if right != 0 {
			cells = cells[:min(right, len(cells))]
		}
		out.add(r.number, cells[min(max(left-1, 0), len(cells)):])
	}
	if len(out.rows) == 0 {
		return sheet{}, fmt.Errorf("range %s is empty", area)
	}
	return out, nil
}

// parseCell reads a reference such as AB12. Both numbers count from 1, and are
// 0 where the reference leaves them out.
func parseCell(ref string) (column, row int, ok bool) {
	ref = strings.ToUpper(strings.TrimSpace(ref))
	i := 0
	for ; i < len(ref) && i < 3 && 'A' <= ref[i] && ref[i] <= 'Z'; i++ {
		column = column*26 + int(ref[i]-'A') + 1
	}
	if i == len(ref) {
		return column, 0, i > 0
	}
	row, err := strconv.Atoi(ref[i:])
	return column, row, err == nil && row > 0
}

// markdownTable writes rows, the first as the header, without the columns that
// are empty throughout.
func markdownTable(rows [][]string) string {
	var used []bool
	for _, cells := range rows {
		used = append(used, make([]bool, max(len(cells)-len(used), 0))...)
		for i, c := range cells {
			used[i] = used[i] || c != ""
		}
	}
	var columns []int
	for i, u := range used {
		if u {
			columns = append(columns, i)
		}
	}
	if len(columns) == 0 {
		return ""
	}
	var b strings.Builder
	for n, cells := range rows {
		for _, i := range columns {
			b.WriteString("| ")
			b.WriteString(strings.ReplaceAll(strings.ReplaceAll(cell(cells, i), "|", `\|`), "\n", " "))
			b.WriteByte(' ')
		}
		b.WriteString("|\n")
		if n == 0 {
			b.WriteString(strings.Repeat("| --- ", len(columns)) + "|\n")
		}
	}
	return strings.TrimSuffix(b.String(), "\n")
}
