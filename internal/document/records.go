package document

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Record is one row of a table or one object of a JSON list.
type Record struct {
	Number int      // its row or line in a table, or its place in a list, from 1
	Values []string // one for each column asked for
}

// RecordOptions say which values [Records] reads.
type RecordOptions struct {
	// Columns are matched exactly, or else without regard to case and spacing. In
	// JSON, "site.name" reaches into an object.
	Columns   []string
	Delimiter rune   // of a CSV file; 0 finds it
	Path      string // of the list in a JSON file, such as "data.items"; "" finds it
}

// Records reads columns of a CSV, XLSX, JSON or JSON Lines file. The header may
// stand below a title, and every sheet that has the columns is read. The error
// for a missing column names the ones that were found.
func Records(name string, data []byte, opts RecordOptions) ([]Record, error) {
	if len(data) > MaxSize {
		return nil, ErrTooLarge
	}
	switch ext := extension(name); ext {
	case ".csv", ".tsv", ".xlsx":
		sheets, err := readSheets(ext, data, "", opts.Delimiter)
		if err != nil {
			return nil, err
		}
		return sheetRecords(sheets, opts.Columns, ext != ".xlsx")
	case ".json", ".jsonl", ".ndjson":
		text, err := decode(data)
		if err != nil {
			return nil, err
		}
		return jsonRecords(text, opts)
	}
	return nil, errors.New("records are read only from CSV, XLSX, JSON and JSONL files")
}

var errEmpty = errors.New("the file is empty")

func missingColumn(name string, found []string) error {
	const most = 50
	if len(found) > most {
		found = append(found[:most:most], fmt.Sprintf("and %d more", len(found)-most))
	}
	return fmt.Errorf("there is no column %q: found %s", name, strings.Join(found, ", "))
}

// findColumn returns the index of the name that means want, or -1.
func findColumn(names []string, want string) int {
	if i := slices.Index(names, want); i >= 0 {
		return i
	}
	words := func(s string) string { return oneLine(strings.ReplaceAll(s, "_", " ")) }
	want = words(want)
	return slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(words(name), want) })
}

func sheetRecords(sheets []sheet, columns []string, delimited bool) ([]Record, error) {
	var records []Record
	missing, found := errEmpty, false
	for _, s := range sheets {
		if len(s.rows) == 0 {
			continue
		}
		header, at, err := s.locate(columns)
		if err != nil {
			if errors.Is(missing, errEmpty) {
				missing = err
			}
			continue
		}
		found = true
		names := s.rows[header].cells
		for _, r := range s.rows[header+1:] {
			if delimited && len(r.cells) > len(names) {
				return nil, fmt.Errorf("line %d has %d values under %d column names: quote any value that holds the delimiter", r.number, len(r.cells), len(names))
			}
			if slices.Equal(r.cells, names) { // exports that were joined repeat the header
				continue
			}
			values := make([]string, len(at))
			for i, column := range at {
				values[i] = cell(r.cells, column)
			}
			records = append(records, Record{r.number, values})
		}
	}
	if !found {
		return nil, missing
	}
	return records, nil
}

// locate finds the row that has all the columns, and where each stands in it.
func (s *sheet) locate(columns []string) (header int, at []int, err error) {
	positions := func(r row) []int {
		at := make([]int, len(columns))
		for i, c := range columns {
			at[i] = findColumn(r.cells, c)
		}
		return at
	}
	for i, r := range s.rows[:min(len(s.rows), 100)] {
		if at := positions(r); !slices.Contains(at, -1) {
			return i, at, nil
		}
	}
	likely := s.rows[s.header()]
	return 0, nil, missingColumn(columns[slices.Index(positions(likely), -1)], filled(likely.cells))
}

func jsonRecords(text string, opts RecordOptions) ([]Record, error) {
	values, err := jsonValues(text)
	if err != nil {
		return nil, err
	}
	if len(values) == 0 {
		return nil, errEmpty
	}
	var items []any
	for _, v := range values {
		list, err := recordList(v, opts)
		if err != nil {
			return nil, err
		}
		items = append(items, list...)
	}
	records := make([]Record, len(items))
	seen := make([]bool, len(opts.Columns))
	for n, item := range items {
		if _, ok := item.(map[string]any); !ok {
			return nil, fmt.Errorf("record %d is not a JSON object", n+1)
		}
		records[n] = Record{n + 1, make([]string, len(opts.Columns))}
		for i, column := range opts.Columns {
			v, ok := field(item, column)
			records[n].Values[i], seen[i] = jsonText(v), seen[i] || ok
		}
	}
	if i := slices.Index(seen, false); i >= 0 && len(items) > 0 {
		return nil, missingColumn(opts.Columns[i], keys(items[0]))
	}
	return records, nil
}

// recordList returns the records in a top-level value: a list, one record, or an
// API's reply that wraps a list.
func recordList(v any, opts RecordOptions) ([]any, error) {
	if opts.Path != "" {
		inner, ok := field(v, opts.Path)
		if !ok {
			return nil, fmt.Errorf("there is no list %q: found %s", opts.Path, strings.Join(keys(v), ", "))
		}
		v = inner
	}
	if list, ok := v.([]any); ok {
		return list, nil
	}
	complete := func(v any) bool {
		return !slices.ContainsFunc(opts.Columns, func(c string) bool { _, ok := field(v, c); return !ok })
	}
	var wrapped []any
	if object, ok := v.(map[string]any); ok && !complete(v) {
		for _, key := range keys(v) {
			if list, ok := object[key].([]any); ok && slices.ContainsFunc(list, complete) {
				wrapped = append(wrapped, list...)
			}
		}
	}
	if wrapped != nil {
		return wrapped, nil
	}
	return []any{v}, nil
}

// field looks up a key, or a path of keys joined by dots.
func field(v any, name string) (any, bool) {
	object, _ := v.(map[string]any)
	if v, ok := object[name]; ok {
		return v, true
	}
	names := keys(object)
	if i := findColumn(names, name); i >= 0 {
		return object[names[i]], true
	}
	if head, rest, ok := strings.Cut(name, "."); ok {
		inner, _ := field(object, head)
		return field(inner, rest)
	}
	return nil, false
}

func keys(v any) []string {
	object, _ := v.(map[string]any)
	return slices.Sorted(maps.Keys(object))
}
