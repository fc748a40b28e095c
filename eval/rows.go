package eval

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/agentfile"
	"github.com/ferrule/ferrule/internal/render"
)

// expectedRows is a table that a turn must show. The shown one may have more
// columns, in any order and under any names: those are the model's to choose.
type expectedRows struct {
	columns [][]string // of cells as cellText spells them
	count   int
	ordered bool
}

func parseRows(raw json.RawMessage, ordered bool) (*expectedRows, error) {
	var rows []any
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	if decoder.Decode(&rows) != nil {
		return nil, errors.New("must be a list of rows, such as [[edge-1, 4], [edge-2, 0]]")
	}
	want := &expectedRows{count: len(rows), ordered: ordered}
	for i, row := range rows {
		cells, ok := row.([]any)
		if !ok {
			cells = []any{row}
		}
		if i == 0 {
			want.columns = make([][]string, len(cells))
		}
		if len(cells) != len(want.columns) || len(cells) == 0 {
			return nil, fmt.Errorf("row %d has %s; give every row the same number, at least one", i+1, render.Count(len(cells), "cell"))
		}
		for j, cell := range cells {
			if _, isObject := cell.(map[string]any); isObject {
				return nil, fmt.Errorf("row %d must be a list of cells, without column names", i+1)
			}
			want.columns[j] = append(want.columns[j], cellText(cell))
		}
	}
	return want, nil
}

// cellText makes 2, 2.0 and "2" the same, and true the same as 1.
func cellText(cell any) string {
	switch v := cell.(type) {
	case nil:
		return "NULL"
	case bool:
		return map[bool]string{true: `"1"`, false: `"0"`}[v]
	case json.Number:
		if f, err := v.Float64(); err == nil && strings.ContainsAny(v.String(), ".eE") {
			return cellText(f)
		}
	case float64:
		if v != math.Trunc(v) { // sums differ in their last digits
			cell = strconv.FormatFloat(v, 'g', 12, 64)
		}
	}
	return strconv.Quote(render.Value(cell))
}

func (want *expectedRows) metric() *metric {
	return &metric{Metric: agentfile.Metric{Type: "standard"}, name: "rows", scale: "0-1", measure: func(_ context.Context, s *sample, r *MetricResult) error {
		why := "no tool showed a table"
		for _, display := range s.result.Displays() {
			if display.Table != nil && why != "" {
				why = want.differs(display.Table)
			}
		}
		r.decide(why == "", "%s", why)
		return nil
	}}
}

// differs says how a table differs from the expected rows, or returns "".
func (want *expectedRows) differs(table *ferrule.Table) string {
	if len(table.Rows) != want.count {
		return fmt.Sprintf("the table has %s, want %d", render.Count(len(table.Rows), "row"), want.count)
	}
	got := make([][]string, len(table.Columns))
	for _, row := range table.Rows {
		for j := range min(len(row), len(got)) {
			got[j] = append(got[j], cellText(row[j]))
		}
	}
	// Give each expected column one of the table's, as long as the rows so far agree.
	deepest := 0
	var assign func(chosen [][]string, free [][]string) bool
	assign = func(chosen, free [][]string) bool {
		if deepest = max(deepest, len(chosen)); len(chosen) == len(want.columns) {
			return true
		}
		wanted := want.join(want.columns[:len(chosen)+1])
		for j, column := range free {
			tried := slices.ContainsFunc(free[:j], func(other []string) bool { return slices.Equal(other, column) })
			next := append(slices.Clip(chosen), column)
			if !tried && slices.Equal(want.join(next), wanted) && assign(next, slices.Concat(free[:j], free[j+1:])) {
				return true
			}
		}
		return false
	}
	if assign(nil, got) {
		return ""
	}
	some := func(cells []string) string { return render.Line(strings.Join(cells[:min(len(cells), 5)], ", "), 80) }
	shown := make([]string, len(got))
	for j, column := range got {
		shown[j] = table.Columns[j] + ": " + some(column)
	}
	return fmt.Sprintf("nothing in the table matches the expected column %d, which starts %s; it has %s",
		deepest+1, some(want.columns[deepest]), strings.Join(shown, "; "))
}

// join returns the rows that some columns make, sorted unless their order matters.
func (want *expectedRows) join(columns [][]string) []string {
	rows := make([]string, want.count)
	for _, column := range columns {
		for i, cell := range column {
			rows[i] += cell
		}
	}
	if !want.ordered {
		slices.Sort(rows)
	}
	return rows
}
