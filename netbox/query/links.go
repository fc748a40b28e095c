package query

import (
	"slices"

	"github.com/ferrule/ferrule/netbox"
)

// A labelFinder returns the ids of the objects whose c is one of labels.
type labelFinder func(t *netbox.Table, c *netbox.Column, labels []string) (map[string][]int64, error)

// link fills in result.Links. An id or reference always has a link, and a name
// has one if it fits one object, or if that object's id is in the same row.
func (st *statement) link(result *Result, find labelFinder) error {
	// SQLite gives the origin of only one arm of a compound statement.
	if !st.Links || st.base == "" || st.tokens.has("union", "intersect", "except") {
		return nil
	}
	tables := make([]*netbox.Table, len(result.Columns))
	columns := make([]*netbox.Column, len(result.Columns))
	for i := range result.Columns {
		if tables[i] = st.table(st.stmt.ColumnTableName(i)); tables[i] != nil {
			columns[i] = tables[i].Column(st.stmt.ColumnOriginName(i))
		}
	}
	set := func(row, column int, t *netbox.Table, id int64) {
		if result.Links == nil {
			result.Links = make([][]string, len(result.Rows))
			for i := range result.Links {
				result.Links[i] = make([]string, len(columns))
			}
		}
		result.Links[row][column] = t.Link(st.base, id)
	}

	for i, c := range columns {
		t := tables[i]
		switch {
		case c == nil:
		case c.Name == "id" || c.Kind == netbox.KindRef:
			if c.Kind == netbox.KindRef {
				t = st.table(c.Ref)
			}
			for n, row := range result.Rows {
				if id, ok := row[i].(int64); ok && t != nil {
					set(n, i, t, id)
				}
			}
		case isLabel(c):
			var labels []string
			for _, row := range result.Rows {
				label, _ := row[i].(string)
				labels = append(labels, label)
			}
			found, err := find(t, c, labels)
			if err != nil {
				return err
			}
			for _, ids := range found {
				slices.Sort(ids)
			}
			// In a self-join, an id beside a name may be the other row's.
			idColumn := slices.Index(columns, t.Columns[0])
			if st.tokens.mentions(t.Name) > 1 {
				idColumn = -1
			}
			for n, label := range labels {
				ids := found[label]
				if len(ids) > 1 && idColumn >= 0 {
					id, _ := result.Rows[n][idColumn].(int64)
					if _, ok := slices.BinarySearch(ids, id); ok {
						ids = []int64{id}
					}
				}
				if len(ids) == 1 && label != "" {
					set(n, i, t, ids[0])
				}
			}
		}
	}
	return nil
}

// mentions counts the places where a table is selected from.
func (ts tokens) mentions(table string) int {
	n := 0
	for i, t := range ts {
		if t.isName() && t.text == table && !ts.at(i+1).is(".") {
			n++
		}
	}
	return n
}
