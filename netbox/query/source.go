package query

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/ferrule/ferrule/netbox"
)

type row struct {
	id     int64
	values []any
}

// A source holds the rows fetched so far for one table, filter and set of columns.
type source struct {
	table  *vtable
	query  url.Values
	exact  bool
	slots  map[*netbox.Column]int // into row.values
	newest *netbox.Column

	rows  map[int64]*row
	whole bool             // rows is all of them
	keys  map[fetched]bool // or else all of those with these values
	head  []*row           // the first few, in order
	heads int              // how many times a head has been fetched

	rounds, spent int // of fetching by key

	// Views of rows, built when needed.
	sorted    []*row
	byValue   map[*netbox.Column]map[any][]*row
	byAddress map[*netbox.Column][]addressed
}

type fetched struct {
	column *netbox.Column
	op     operator
	value  any
}

type addressed struct {
	addr netip.Addr
	row  *row
}

func (v *vtable) source(s *scan, query url.Values, exact bool) *source {
	key := fmt.Sprintf("%x %p %s", s.columns, s.newest, query.Encode())
	if src := v.sources[key]; src != nil {
		return src
	}
	src := &source{
		table: v, query: query, exact: exact, newest: s.newest,
		slots: map[*netbox.Column]int{}, rows: map[int64]*row{}, keys: map[fetched]bool{},
	}
	for i, c := range v.Columns {
		// The mask's last bit stands for all the columns from there on.
		if i == 0 || s.columns&(1<<min(i, 63)) != 0 {
			src.slots[c] = len(src.slots)
		}
	}
	v.sources[key] = src
	return src
}

// request returns the source's query, with the fields that its columns need.
func (src *source) request() url.Values {
	var fields []string
	for _, c := range src.table.Columns {
		if _, ok := src.slots[c]; ok && !slices.Contains(fields, c.APIField()) {
			fields = append(fields, c.APIField())
		}
	}
	query := maps.Clone(src.query)
	query.Set("fields", strings.Join(fields, ","))
	return query
}

func (src *source) toRow(o netbox.Object) *row {
	r := &row{id: netbox.ID(o), values: make([]any, len(src.slots))}
	for c, slot := range src.slots {
		r.values[slot] = c.Value(o)
	}
	return r
}

func (src *source) add(objects []netbox.Object) {
	for _, o := range objects {
		r := src.toRow(o)
		src.rows[r.id] = r
	}
	src.sorted, src.byValue, src.byAddress = nil, nil, nil
}

// order is the order in which a source's rows are given to SQLite.
func (src *source) order(a, b *row) int {
	if src.newest == nil {
		return cmp.Compare(a.id, b.id)
	}
	x, _ := a.values[src.slots[src.newest]].(string)
	y, _ := b.values[src.slots[src.newest]].(string)
	return cmp.Or(cmp.Compare(y, x), cmp.Compare(b.id, a.id))
}

// find returns at least the rows that meet lookup, which may be nil. If some
// have not been fetched it tells the run, and what it returns does not matter.
func (src *source) find(s *scan, lookup *condition) (rows []*row, partial bool) {
	r := src.table.run
	switch {
	case src.whole:
	case s.key >= 0 && lookup != nil:
		for _, value := range lookup.values {
			if key := (fetched{lookup.column, lookup.op, value}); !src.keys[key] {
				r.need(want{kind: wantKeys, table: src.table, source: src, column: key.column, op: key.op}).addKey(value)
			}
		}
	case s.head > 0:
		return src.head, true
	default:
		r.need(want{kind: wantWhole, table: src.table, source: src})
		return nil, false
	}

	if src.sorted == nil {
		src.sorted = slices.SortedFunc(maps.Values(src.rows), src.order)
	}
	switch {
	case lookup == nil:
		return src.sorted, false
	case lookup.op == opWithin:
		rows = src.within(lookup.column, lookup.values[0].(string))
	case len(lookup.values) == 1:
		return src.index(lookup.column)[lookup.values[0]], false
	default:
		for _, value := range lookup.values {
			rows = append(rows, src.index(lookup.column)[value]...)
		}
	}
	slices.SortFunc(rows, src.order)
	return slices.Compact(rows), false
}

// needMore notes that SQLite read past the head.
func (src *source) needMore(s *scan) {
	v := src.table
	total, _ := v.run.sizes.get(v.Name, src.query)
	switch {
	case src.heads == 0 && src.exact:
		v.run.need(want{kind: wantHead, table: v, source: src, head: s.head})
	case src.heads == 0:
		v.run.need(want{kind: wantHead, table: v, source: src, head: max(s.head, 100)})
	case src.heads == 1 && len(src.head) < netbox.PageSize && total > 3*netbox.PageSize:
		v.run.need(want{kind: wantHead, table: v, source: src, head: netbox.PageSize})
	default:
		v.run.need(want{kind: wantWhole, table: v, source: src})
	}
}

func (src *source) index(c *netbox.Column) map[any][]*row {
	if src.byValue[c] == nil {
		index, slot := map[any][]*row{}, src.slots[c]
		for _, r := range src.sorted {
			index[r.values[slot]] = append(index[r.values[slot]], r)
		}
		if src.byValue == nil {
			src.byValue = map[*netbox.Column]map[any][]*row{}
		}
		src.byValue[c] = index
	}
	return src.byValue[c]
}

// within returns the rows whose first address lies in a prefix.
func (src *source) within(c *netbox.Column, prefix string) []*row {
	p, ok := parseNetwork(prefix)
	if !ok {
		return slices.Clone(src.sorted) // for the function to complain about
	}
	index, built := src.byAddress[c]
	if !built {
		for _, r := range src.sorted {
			text, _ := r.values[src.slots[c]].(string)
			if a, ok := parseNetwork(text); ok {
				index = append(index, addressed{a.Addr(), r})
			}
		}
		slices.SortFunc(index, func(a, b addressed) int { return a.addr.Compare(b.addr) })
		if src.byAddress == nil {
			src.byAddress = map[*netbox.Column][]addressed{}
		}
		src.byAddress[c] = index
	}
	var rows []*row
	i, _ := slices.BinarySearchFunc(index, p.Masked().Addr(), func(a addressed, addr netip.Addr) int { return a.addr.Compare(addr) })
	for ; i < len(index) && p.Contains(index[i].addr); i++ {
		rows = append(rows, index[i].row)
	}
	return rows
}
