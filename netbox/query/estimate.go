package query

import (
	"context"
	"net/url"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/ferrule/ferrule/netbox"
)

// sizes remembers what NetBox has counted. They steer plans and never answer a
// statement, so a stale one costs only time.
type sizes struct {
	mu     sync.Mutex
	counts map[string]int
}

func sizeKey(table string, query url.Values) string { return table + "?" + query.Encode() }

func (s *sizes) get(table string, query url.Values) (int, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	n, ok := s.counts[sizeKey(table, query)]
	return n, ok
}

func (s *sizes) set(table string, query url.Values, n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.counts == nil || len(s.counts) > 1000 {
		s.counts = map[string]int{}
	}
	s.counts[sizeKey(table, query)] = n
}

// isCategory reports whether a table is short and each row stands for many objects.
func isCategory(table string) bool {
	return slices.Contains([]string{"manufacturers", "platforms", "providers", "regions", "roles", "tags", "tenants", "vrfs"}, table) ||
		strings.HasSuffix(table, "_roles") || strings.HasSuffix(table, "_types") || strings.HasSuffix(table, "_groups")
}

// isLabel reports whether people know an object by this column.
func isLabel(c *netbox.Column) bool {
	return slices.Contains([]string{"name", "slug", "cid", "address", "prefix", "model", "serial", "asset_tag", "ssid", "display"}, c.Name)
}

// identifies reports whether a value of c picks out about one row.
func (v *vtable) identifies(c *netbox.Column) bool {
	isComponent := v.Column("device_id") != nil || v.Column("virtual_machine_id") != nil
	return c.Name == "id" || isLabel(c) && (!isComponent || v.Name == "virtual_machines")
}

// constants returns the query for the terms that are known when planning.
func (s *scan) constants() url.Values {
	var conds []condition
	for _, t := range s.terms {
		if t.constant {
			conds = append(conds, t.condition)
		}
	}
	query, _ := s.table.filters(conds, false, maxFilterBytes)
	return query
}

// anchored reports whether the scan starts from one particular thing, in which
// case the order of the joins is plain without counting anything.
func (s *scan) anchored() bool {
	return !isCategory(s.table.Name) && slices.ContainsFunc(s.terms, func(t term) bool {
		return t.constant && t.op == opEqual && t.values[0] != "" &&
			(s.table.identifies(t.column) || t.column.Kind == netbox.KindRef && !isCategory(t.column.Ref))
	})
}

// size returns the number of rows that pass the constant terms.
func (s *scan) size() float64 {
	v, query := s.table, s.constants()
	if n, ok := v.run.sizes.get(v.Name, query); ok {
		return float64(n)
	}
	rows := v.run.tableSize(v.Name)
	for _, t := range s.terms {
		switch {
		case !t.constant:
		case t.op == opEqual:
			rows = v.matching(rows, t.column)
		default:
			rows /= 2
		}
	}
	return rows
}

// tableSize returns a table's last count or, failing that, a typical size.
func (r *run) tableSize(table string) float64 {
	if n, ok := r.sizes.get(table, nil); ok {
		return float64(max(n, 1))
	}
	switch {
	case isCategory(table):
		return 20
	case table == "sites":
		return 200
	case table == "interfaces":
		return 50_000
	case table == "ip_addresses", table == "cable_terminations":
		return 10_000
	}
	return 2000
}

// matching estimates how many of some rows hold one value of c.
func (v *vtable) matching(rows float64, c *netbox.Column) float64 {
	switch {
	case v.identifies(c), strings.HasSuffix(c.Name, "_id") && c.Ref == "":
		return rows / v.run.tableSize(v.Name)
	case c.Ref != "":
		return rows / v.run.tableSize(c.Ref)
	case c.Choices != nil, c.Kind == netbox.KindBoolean, isObjectType(c):
		return rows / 2
	}
	return rows / 20
}

// estimate returns the rows that one use of the scan yields, and its cost in
// rows fetched.
func (s *scan) estimate() (rows, cost float64) {
	size := s.size()
	rows, cost = size, size
	for i, t := range s.terms {
		if t.constant || (t.op != opEqual && t.op != opWithin) {
			continue
		}
		if t.op == opWithin {
			rows /= 100
		} else if rows = s.table.matching(rows, t.column); t.list {
			rows = min(1.5*rows, size/2) // any more, and SQLite would rather read each arm of an OR
		}
		if s.key < 0 && i == s.index {
			cost = size / 4 // the table is read whole, but only once
		}
	}
	if s.key >= 0 {
		cost = rows
	}
	// Of two scans that are otherwise alike, the one with more terms is better.
	return rows, cost + 1 + 1/float64(len(s.terms)+1)
}

// measure counts the tables of a join whose best order is not obvious. It
// reports whether it learned anything.
func (r *run) measure(ctx context.Context) (bool, error) {
	var tables []*vtable
	for _, v := range r.vtables {
		if v.movable && !isCategory(v.Name) {
			tables = append(tables, v)
		}
	}
	if len(tables) < 2 || r.NoPushdown || slices.ContainsFunc(r.scans, (*scan).anchored) {
		return false, nil
	}
	asked := map[string]bool{}
	g, ctx := errgroup.WithContext(ctx)
	for _, s := range r.scans {
		v, query := s.table, s.constants()
		_, known := r.sizes.get(v.Name, query)
		if key := sizeKey(v.Name, query); !known && !asked[key] && slices.Contains(tables, v) {
			asked[key] = true
			g.Go(func() error {
				_, _, err := r.count(ctx, v, query)
				return err
			})
		}
	}
	return len(asked) > 0, g.Wait()
}
