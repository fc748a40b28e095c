package query

import (
	"strings"

	"github.com/ferrule/ferrule/netbox"
)

// room returns how many more rows the statement may read.
func (r *run) room() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.limits.Read - r.reserved
}

func (r *run) reserve(v *vtable, rows int) error {
	r.locked(func() { r.reserved += rows })
	if r.room() < 0 {
		return r.overBudget(v, rows)
	}
	return nil
}

func (r *run) overBudget(v *vtable, rows int) error {
	var columns []string
	for _, c := range v.Columns[1:] {
		if len(columns) < 8 && v.HasFilter(c.Name) && (c.Kind == netbox.KindRef || c.Choices != nil || isLabel(c)) {
			columns = append(columns, c.Name)
		}
	}
	return statementErrorf("reading %d rows of %s would pass the budget of %d for a statement: compare a bare column (%s) with =, IN or LIKE, ask only for count(*), or use a snapshot",
		rows, v.Name, r.limits.Read, strings.Join(append(columns, "id"), ", "))
}
