package document

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"
)

// readCSV parses text, finding the delimiter if it is 0.
func readCSV(text string, delimiter rune) (sheet, error) {
	// Excel reads a first line such as "sep=;".
	if first, _, _ := strings.Cut(text, "\n"); len(first) == 5 && strings.EqualFold(first[:4], "sep=") {
		if text = text[5:]; delimiter == 0 {
			delimiter = rune(first[4])
		}
	}
	if delimiter == 0 {
		delimiter = findDelimiter(text)
	}
	var s sheet
	r := newCSVReader(text, delimiter)
	for {
		start := r.InputOffset()
		cells, err := r.Read()
		var bad *csv.ParseError
		switch {
		case err == nil:
			line, _ := r.FieldPos(0)
			s.add(line, cells)
			continue
		case errors.Is(err, io.EOF):
			return s, nil
		case !errors.As(err, &bad):
			return s, fmt.Errorf("delimiter %q: %w", delimiter, err)
		case errors.Is(err, csv.ErrBareQuote):
			// A quote inside a value, as in 19" rack, is harmless. Only this record
			// is read leniently, so that an unclosed quote cannot swallow the rest.
			lenient := newCSVReader(text[start:r.InputOffset()], delimiter)
			lenient.LazyQuotes = true
			if cells, err = lenient.Read(); err == nil {
				s.add(bad.StartLine, cells)
				continue
			}
		}
		return s, fmt.Errorf("line %d has a quoted value that does not end properly: close it, and double any quote inside it", bad.StartLine)
	}
}

func newCSVReader(text string, delimiter rune) *csv.Reader {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma = delimiter
	r.FieldsPerRecord = -1
	r.TrimLeadingSpace = delimiter != '\t' // it would merge empty fields
	return r
}

// findDelimiter picks the one that splits most of the opening rows into the same
// number of fields.
func findDelimiter(text string) rune {
	best, bestRows, bestWidth := ',', 0, 0
	for _, delimiter := range ",;\t|" {
		r := newCSVReader(text[:min(len(text), 1<<20)], delimiter)
		rows := map[int]int{}
		for range 100 {
			cells, err := r.Read()
			width := len(cells)
			if err != nil || width < 2 {
				continue
			}
			if rows[width]++; rows[width] > bestRows || rows[width] == bestRows && width > bestWidth {
				best, bestRows, bestWidth = delimiter, rows[width], width
			}
		}
	}
	return best
}
