package change

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/netbox"
)

// A Report says what became of each write of a set.
type Report struct {
	ID       string
	Title    string
	Started  time.Time
	UndoneBy string // the set that was approved to undo this one, if any
	Writes   []Write
}

// A Write is what a set does to one object.
type Write struct {
	Action  string // create, update or delete
	Table   string
	ID      int64 // zero if it has not been created
	Label   string
	Link    string
	Outcome Outcome
	Problem string // why it was not done, or how the result differs from the review
}

func (r *record) report(cat *netbox.Catalog) *Report {
	out := &Report{ID: r.id, Title: r.Title, Started: r.started, UndoneBy: r.undoneBy}
	for n, o := range r.Ops {
		if o.Action == find {
			continue
		}
		e := r.entries[n]
		w := Write{Action: o.Action, Table: o.Table, ID: max(r.real(o.ID), 0), Label: o.Label, Outcome: e.Outcome, Problem: e.Problem}
		if e.After != nil {
			w.Label = e.After.Label
		}
		if k := (key{o.Table, w.ID}); !r.gone[k] {
			w.Link = link(cat, r.URL, k)
		}
		out.Writes = append(out.Writes, w)
	}
	return out
}

// Count returns the number of writes with an outcome.
func (r *Report) Count(outcome Outcome) (n int) {
	for _, w := range r.Writes {
		if w.Outcome == outcome {
			n++
		}
	}
	return n
}

// Reversible reports whether anything was done that [Editor.Undo] can take back.
func (r *Report) Reversible() bool {
	return slices.ContainsFunc(r.Writes, func(w Write) bool { return w.Outcome == Done && w.Action != remove })
}

// Summary counts the outcomes, as in "3 done, 1 unknown, 4 not done".
func (r *Report) Summary() string {
	var parts []string
	for _, outcome := range []Outcome{Done, Unknown, NotDone} {
		if n := r.Count(outcome); n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", outcome))
		}
	}
	for _, w := range r.Writes {
		if w.Outcome == Done && w.Problem != "" {
			parts = append(parts, "not all as reviewed")
			break
		}
	}
	if r.UndoneBy != "" {
		parts = append(parts, "see its undo "+r.UndoneBy)
	}
	return strings.Join(parts, ", ")
}

// Display returns the report as a table.
func (r *Report) Display() *ferrule.Display {
	table := &ferrule.Table{Columns: []string{"outcome", "action", "table", "id", "object", "problem"}}
	problems := false
	for _, w := range r.Writes {
		problems = problems || w.Problem != ""
	}
	if !problems {
		table.Columns = table.Columns[:5]
	}
	for _, w := range r.Writes {
		var id any
		if w.ID > 0 {
			id = w.ID
		}
		n := len(table.Columns)
		table.Rows = append(table.Rows, []any{string(w.Outcome), w.Action, w.Table, id, w.Label, w.Problem}[:n])
		table.Links = append(table.Links, []string{"", "", "", "", w.Link, ""}[:n])
	}
	note := r.Summary() + "."
	if r.Count(Unknown) > 0 {
		note += " An unknown write got no answer and may still take effect: do not repeat it. Finishing or undoing the change first finds out."
	}
	return &ferrule.Display{Title: "Change " + r.ID + ": " + r.Title, Note: note, Table: table}
}

// List returns a table with a row for each report.
func List(reports []*Report) *ferrule.Display {
	table := &ferrule.Table{Columns: []string{"id", "started", "title", "outcome"}, Rows: [][]any{}}
	for _, r := range reports {
		table.Rows = append(table.Rows, []any{r.ID, r.Started.UTC().Format("2006-01-02 15:04 MST"), r.Title, r.Summary()})
	}
	return &ferrule.Display{Title: "Latest changes", Table: table}
}
