package query

import (
	"context"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/ferrule/ferrule/netbox"
)

const (
	// maxQueryBytes leaves room for paging in gunicorn's 4,094-byte request line.
	maxQueryBytes = 3600
	// maxFilterBytes is the share of that for filters other than keys.
	maxFilterBytes = 1500
	// requestCost is the time of one request, in rows.
	requestCost = 150
	// maxPrefixesPerRequest keeps clear of PostgreSQL taking seconds over one.
	maxPrefixesPerRequest = 16
	// maxUnknownValues is how many ids of one batch may turn out not to exist,
	// at one request each, before their filter is given up.
	maxUnknownValues = 16
)

// fetch meets the needs of the last pass. Only the first is sure to be real,
// since the others arose while rows were missing, so costly ones wait.
func (r *run) fetch(ctx context.Context) error {
	g, ctx := errgroup.WithContext(ctx)
	first := r.wants[0]
	for _, n := range r.wants {
		cheap := n.kind == wantCount || n.kind == wantKeys && n.column.Name == "id" && len(n.keys) <= netbox.PageSize/4
		if n != first && (!cheap || n.source != nil && n.source == first.source) {
			continue
		}
		g.Go(func() error {
			switch n.kind {
			case wantCount:
				return r.fetchCount(ctx, n)
			case wantHead:
				return r.fetchHead(ctx, n.source, n.head)
			case wantKeys:
				return r.fetchKeys(ctx, n)
			default:
				return r.fetchWhole(ctx, n.source)
			}
		})
	}
	return g.Wait()
}

func (r *run) locked(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f()
}

func (r *run) count(ctx context.Context, v *vtable, query url.Values) (n int, ok bool, err error) {
	ok, err = r.ask(v, query, func(query url.Values) (err error) {
		n, err = r.client.Count(ctx, v.Path, query)
		return err
	})
	if ok {
		r.sizes.set(v.Name, query, n)
	}
	return n, ok, err
}

func (r *run) fetchCount(ctx context.Context, n *need) error {
	parts, _ := splitQuery(n.query)
	total, all := 0, true
	g, ctx := errgroup.WithContext(ctx)
	for _, part := range parts {
		g.Go(func() error {
			count, ok, err := r.count(ctx, n.table, part)
			r.locked(func() { total, all = total+count, all && ok })
			return err
		})
	}
	err := g.Wait()
	if all {
		r.locked(func() { r.counted[n.count] = total })
	}
	return err
}

func (r *run) fetchHead(ctx context.Context, src *source, rows int) error {
	query, ordering := src.request(), "id"
	if src.newest != nil {
		ordering = strings.TrimPrefix("-"+src.newest.Field+",-id", "-id,")
	}
	query.Set("ordering", ordering)
	query.Set("limit", strconv.Itoa(rows))
	page := new(netbox.Page)
	ok, err := r.ask(src.table, query, func(query url.Values) error {
		p, err := r.client.Page(ctx, src.table.Path, query)
		if err == nil {
			page = p
		}
		return err
	})
	if !ok {
		return err
	}
	r.sizes.set(src.table.Name, src.query, page.Total)
	if err := r.reserve(src.table, len(page.Objects)); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.read += len(page.Objects)
	src.add(page.Objects)
	src.whole, src.head = !page.More, nil
	src.heads++
	for _, o := range page.Objects {
		src.head = append(src.head, src.rows[netbox.ID(o)])
	}
	if !src.isHead(src.head) {
		src.head, src.heads = nil, 2
	}
	return nil
}

// isHead checks that NetBox ordered the rows as SQLite will take them to be.
// PostgreSQL puts NULL first in descending order, and SQLite last.
func (src *source) isHead(rows []*row) bool {
	if src.newest == nil || src.newest.Name == "id" {
		return slices.IsSortedFunc(rows, src.order)
	}
	previous := "9"
	for _, r := range rows {
		at, ok := r.values[src.slots[src.newest]].(string)
		if !ok || at > previous {
			return false
		}
		previous = at
	}
	return true
}

func (r *run) fetchWhole(ctx context.Context, src *source) error {
	v := src.table
	// A count is quicker than a page at telling that a table is far too long.
	size, known := r.sizes.get(v.Name, src.query)
	if known && size > r.room() || !known && len(src.query) == 0 && r.tableSize(v.Name) > 10_000 {
		size, ok, err := r.count(ctx, v, src.query)
		if !ok {
			return err
		}
		if size > r.room() {
			return r.overBudget(v, size)
		}
	}
	progress := &Progress{Table: v.Name}
	ok, err := r.list(ctx, src, src.request(), progress)
	if ok {
		r.sizes.set(v.Name, src.query, progress.Total)
		r.locked(func() { src.whole = true })
	}
	return err
}

// list adds the rows that match query to src, and their number to progress.
func (r *run) list(ctx context.Context, src *source, query url.Values, progress *Progress) (ok bool, err error) {
	return r.ask(src.table, query, func(query url.Values) error {
		first := true
		return r.client.List(ctx, src.table.Table, query, func(p *netbox.Page) error {
			if first {
				if err := r.reserve(src.table, p.Total); err != nil {
					return err
				}
			}
			r.mu.Lock()
			defer r.mu.Unlock()
			if first {
				progress.Total, first = progress.Total+p.Total, false
			}
			src.add(p.Objects)
			r.read += len(p.Objects)
			progress.Read += len(p.Objects)
			if r.Progress != nil && progress.Total > len(p.Objects) {
				r.Progress(*progress)
			}
			return nil
		})
	})
}

func (r *run) fetchKeys(ctx context.Context, n *need) error {
	src, v := n.source, n.table
	var f filter
	var ok bool
	r.locked(func() { f, ok = v.push(condition{n.column, n.op, n.keys}, false) })
	if !ok || src.query.Has(f.name) {
		return r.fetchWhole(ctx, src)
	}
	var parts []url.Values
	most := len(f.values)
	if n.op == opWithin {
		most = maxPrefixesPerRequest
	}
	for values := range slices.Chunk(f.values, most) {
		parts = append(parts, batches(src.request(), f.name, values)...)
	}
	if whole, err := r.cheaperWhole(ctx, n, len(parts)); err != nil {
		return err
	} else if whole {
		return r.fetchWhole(ctx, src)
	}

	all, progress := true, &Progress{Table: v.Name}
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(8) // the client has the real limit
	for _, part := range parts {
		g.Go(func() error {
			ok, err := r.list(ctx, src, part, progress)
			r.locked(func() { all = all && ok })
			return err
		})
	}
	if err := g.Wait(); err != nil || !all {
		return err
	}
	r.locked(func() {
		src.rounds++
		src.spent += len(parts)*requestCost + progress.Read
		for _, key := range n.keys {
			src.keys[fetched{n.column, n.op, key}] = true
		}
	})
	return nil
}

// cheaperWhole weighs reading the whole source against fetching n's keys. Each
// round of fetching makes another more likely, and so weighs more than the last.
func (r *run) cheaperWhole(ctx context.Context, n *need, requests int) (bool, error) {
	src, v := n.source, n.table
	var rounds, spent int
	r.locked(func() { rounds, spent = src.rounds, src.spent })
	if requests <= 2 && rounds < 3 {
		return false, nil
	}
	size, known := r.sizes.get(v.Name, src.query)
	if !known || size > r.room() {
		var err error
		if size, known, err = r.count(ctx, v, src.query); !known {
			return false, err
		}
	}
	expected := len(n.keys)
	if parents, known := r.sizes.get(n.column.Ref, nil); known {
		expected = size * min(len(n.keys), parents) / max(parents, 1)
		if expected > r.room() {
			return false, r.overBudget(v, expected)
		}
	}
	pages := size/netbox.PageSize + 1
	return size <= r.room() && size+pages*requestCost <= expected+requests*requestCost+spent*rounds, nil
}
