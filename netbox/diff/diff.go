// Package diff finds what differs between two states of one NetBox, each a
// snapshot or the live server. Objects are matched by id.
package diff

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/ncruces/go-sqlite3"
	"golang.org/x/sync/errgroup"

	"github.com/ferrule/ferrule/netbox"
	"github.com/ferrule/ferrule/netbox/query"
)

// Options adjust [Compare].
type Options struct {
	// Tables names the tables to compare. Empty means all but logs and bookkeeping.
	Tables []string
	// Progress hears how many tables are done, one call at a time.
	Progress func(done, total int)
}

// A Result is everything that differs in the tables that were compared.
type Result struct {
	Changes  []Change // by table, then id
	Compared []string
	// Skipped names the tables, and the columns as table.column, that only one
	// side has or may read. They may differ too.
	Skipped []string

	before, after *query.DB
}

// A Change is one object that was created, updated or deleted.
type Change struct {
	Action string // create, update or delete
	Table  *netbox.Table
	ID     int64
	Fields []Field // those that differ; of a whole object, those that are set
}

// A Field is a column's value on each side, as in a [query.Result].
type Field struct {
	Column   *netbox.Column
	Old, New any
}

// incidental tables record activity, or repeat what other tables say.
var incidental = []string{"bookmarks", "jobs", "notifications", "object_changes", "object_types", "subscriptions", "table_configs", "tagged_objects"}

// derived reports whether NetBox computes c from other fields or objects, where
// the change shows once. Several of these are also very slow to read.
func derived(c *netbox.Column) bool {
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(c.Name, prefix) }
	return !c.Custom && (strings.HasSuffix(c.Name, "_count") ||
		slices.ContainsFunc([]string{"_", "count_", "link_peers", "connected_endpoints"}, hasPrefix) ||
		slices.Contains([]string{
			"id", "display", "created", "last_updated", "last_login", "children", "utilization", "primary_ip_id", "a_terminations", "b_terminations",
		}, c.Name))
}

// Compare returns what turned before into after. opts may be nil.
func Compare(ctx context.Context, before, after *query.DB, opts *Options) (*Result, error) {
	if opts == nil {
		opts = new(Options)
	}
	old, err := before.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	now, err := after.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	names, err := tableNames(old, now, opts.Tables)
	if err != nil {
		return nil, err
	}

	r := &Result{before: before, after: after}
	parts := make([]Result, len(names))
	var (
		mu   sync.Mutex
		done int
	)
	finished := func() {
		mu.Lock()
		defer mu.Unlock()
		if done++; opts.Progress != nil {
			opts.Progress(done, len(names))
		}
	}
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(4)
	for i, name := range names {
		g.Go(func() error {
			defer finished()
			a, b := held(before, old, name), held(after, now, name)
			if a != nil && b != nil {
				err := r.compareTable(ctx, a, b, &parts[i])
				if !netbox.Forbidden(err) || len(opts.Tables) > 0 {
					return err
				}
			} else if len(opts.Tables) > 0 {
				return fmt.Errorf("compare %s: both sides must have that table", name)
			}
			parts[i] = Result{Skipped: []string{name}}
			return nil
		})
	}
	if err := g.Wait(); err != nil {
		return nil, err
	}
	for _, part := range parts {
		r.Changes = append(r.Changes, part.Changes...)
		r.Compared = append(r.Compared, part.Compared...)
		r.Skipped = append(r.Skipped, part.Skipped...)
	}
	if len(r.Compared) == 0 {
		return nil, errors.New("the two sides have no table in common")
	}
	return r, nil
}

func tableNames(old, now *netbox.Catalog, chosen []string) (names []string, _ error) {
	for _, name := range chosen {
		t, err := now.Table(name)
		if err != nil {
			return nil, err
		}
		names = append(names, t.Name)
	}
	for _, t := range slices.Concat(old.Tables, now.Tables) {
		if len(chosen) == 0 && !slices.Contains(incidental, t.Name) {
			names = append(names, t.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// held returns the named table if db has its rows.
func held(db *query.DB, cat *netbox.Catalog, name string) *netbox.Table {
	if s := db.Snapshot(); s != nil && s.Missing[name] != "" {
		return nil
	}
	t, _ := cat.Table(name)
	return t
}

// chunkRows bounds memory, and keeps any table within a statement's limits.
const chunkRows = 20_000

func (r *Result) compareTable(ctx context.Context, a, b *netbox.Table, out *Result) error {
	out.Compared = []string{b.Name}
	var columns []*netbox.Column
	selected := "id"
	for i, c := range slices.Concat(b.Columns, a.Columns) {
		switch {
		case derived(c):
		case a.Column(c.Name) == nil || b.Column(c.Name) == nil:
			out.Skipped = append(out.Skipped, b.Name+"."+c.Name)
		case i < len(b.Columns):
			columns, selected = append(columns, c), selected+", "+quote(c.Name)
		}
	}
	sql := fmt.Sprintf("SELECT %s FROM %s WHERE id > ?", selected, quote(b.Name))
	for from := int64(0); ; {
		old, err := r.before.Query(ctx, fmt.Sprint(sql, " ORDER BY id LIMIT ", chunkRows), &query.Options{Args: []any{from}})
		if err != nil {
			return fmt.Errorf("compare %s: %w", b.Name, err)
		}
		last, bound := len(old.Rows) < chunkRows, ""
		if !last {
			bound = fmt.Sprint(" AND id <= ", idOf(old.Rows[chunkRows-1:]))
		}
		now, err := r.after.Query(ctx, sql+bound+" ORDER BY id", &query.Options{Args: []any{from}})
		if err != nil {
			return fmt.Errorf("compare %s: %w", b.Name, err)
		}
		out.Changes = append(out.Changes, merge(b, columns, old.Rows, now.Rows)...)
		if last {
			return nil
		}
		from = idOf(old.Rows[chunkRows-1:])
	}
}

func quote(name string) string { return sqlite3.QuoteIdentifier(name) }

// idOf returns the id of the first row. No rows sort after all others.
func idOf(rows [][]any) int64 {
	if len(rows) == 0 {
		return math.MaxInt64
	}
	id, _ := rows[0][0].(int64)
	return id
}

// merge compares two lists of rows that are sorted by id.
func merge(t *netbox.Table, columns []*netbox.Column, old, now [][]any) (changes []Change) {
	absent := make([]any, 1+len(columns))
	for len(old)+len(now) > 0 {
		c := Change{Action: "update", Table: t, ID: min(idOf(old), idOf(now))}
		a, b := absent, absent
		if idOf(old) == c.ID {
			a, old = old[0], old[1:]
		} else {
			c.Action = "create"
		}
		if idOf(now) == c.ID {
			b, now = now[0], now[1:]
		} else {
			c.Action = "delete"
		}
		for i, column := range columns {
			if !same(column, a[i+1], b[i+1]) {
				c.Fields = append(c.Fields, Field{column, a[i+1], b[i+1]})
			}
		}
		if c.Action != "update" || c.Fields != nil {
			changes = append(changes, c)
		}
	}
	return changes
}

// same allows for NetBox's several ways to say "not set", and for related
// objects coming in any order.
func same(c *netbox.Column, a, b any) bool {
	blank := func(v any) bool { return v == nil || v == "" || v == "[]" && c.Kind == netbox.KindList }
	if a == b || blank(a) && blank(b) {
		return true
	}
	items := func(v any) []string {
		return slices.Sorted(strings.SplitSeq(strings.Trim(fmt.Sprint(v), "[]"), ","))
	}
	return c.Kind == netbox.KindList && c.Ref != "" && slices.Equal(items(a), items(b))
}
