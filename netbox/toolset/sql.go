package toolset

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/render"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/netbox/query"
)

const (
	previewRows    = 15
	maxPreviewRows = 200
	// bytesPerRow, times the rows asked for, bounds a preview.
	bytesPerRow = 200
)

type sqlInput struct {
	Query string `json:"query" jsonschema:"One SQLite SELECT"`
	Title string `json:"title,omitempty" jsonschema:"A few words to head the table"`
	Rows  int    `json:"rows,omitempty" jsonschema:"How many rows you need to read yourself, if more than 15 (at most 200)"`
}

func (s *Toolset) sqlTool() *ferrule.Tool {
	tool := ferrule.NewTool("netbox_sql",
		"Run one SQLite SELECT on NetBox. The person is shown the whole result as a table; you get its first rows and the true total.",
		func(ctx context.Context, in sqlInput) (ferrule.Output, error) {
			call := ferrule.CallFrom(ctx)
			db, err := s.DB(call.Principal)
			if err != nil {
				return ferrule.Output{}, err
			}
			result, err := db.Query(ctx, in.Query, &query.Options{Links: true, Progress: func(p query.Progress) { call.Progress(p.String()) }})
			if err != nil {
				return ferrule.Output{}, err
			}
			display := Display(result)
			display.Title = in.Title
			rows := min(max(in.Rows, previewRows), maxPreviewRows)
			return ferrule.Output{Blocks: []llm.Block{llm.Text(Preview(display, rows))}, Display: display}, nil
		})
	tool.ReadOnly = true
	return tool
}

// Display returns a result as a table. One from a snapshot has a note that
// says when that was taken.
func Display(r *query.Result) *ferrule.Display {
	d := &ferrule.Display{Note: r.Hint, Table: &ferrule.Table{Columns: r.Columns, Rows: r.Rows, Links: r.Links}}
	if !r.Taken.IsZero() {
		d.Note = strings.TrimSpace("From a snapshot taken " + r.Taken.UTC().Format("2006-01-02 15:04 MST") + ". " + d.Note)
	}
	return d
}

// Preview returns a table display as a model should read it: the true number of
// rows, then as many of the first as fit, and whatever is cut marked as such.
func Preview(d *ferrule.Display, rows int) string {
	t := d.Table
	room := rows * bytesPerRow
	cellBytes := max(room/max(min(len(t.Rows), rows)*len(t.Columns), 1), 120)
	header := make([]string, len(t.Columns))
	for i, name := range t.Columns {
		header[i] = cell(name, cellBytes)
	}
	lines := []string{strings.Join(header, "|")}
	for _, row := range t.Rows[:min(rows, len(t.Rows))] {
		cells := make([]string, len(row))
		for i, v := range row {
			cells[i] = cell(v, cellBytes)
		}
		line := strings.Join(cells, "|")
		if room -= len(line); room < 0 && len(lines) > 1 {
			break
		}
		lines = append(lines, line)
	}
	summary := render.Count(len(t.Rows), "row")
	if shown := len(lines) - 1; shown < len(t.Rows) {
		summary += fmt.Sprintf(", of which these are the first %d", shown)
	}
	return strings.TrimSpace(summary+". "+d.Note) + "\n" + strings.Join(lines, "\n")
}

// cell quotes any text that could pass for NULL or for the table's own structure.
func cell(v any, limit int) string {
	text, ok := v.(string)
	if !ok {
		return cmp.Or(render.Value(v), "NULL")
	}
	cut := ""
	if len(text) > limit {
		cut = fmt.Sprintf("…(cut from %d bytes)", len(text))
		text = strings.ToValidUTF8(text[:limit], "")
	}
	if text == "" || text == "NULL" || text[0] == '"' || strings.ContainsFunc(text, func(r rune) bool { return r == '|' || !unicode.IsPrint(r) }) {
		text = strconv.Quote(text)
	}
	return text + cut
}
