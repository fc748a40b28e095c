package netbox

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
)

// PageSize is the number of objects asked for at a time. A server may give fewer.
const PageSize = 1000

// slowFields cost NetBox several queries for each object.
var slowFields = []string{"a_terminations", "b_terminations", "link_peers", "connected_endpoints"}

// A Page is one answer from a list endpoint.
type Page struct {
	Objects []Object
	Total   int  // objects that match the filters
	More    bool // whether some follow this page
}

// Page reads one page of a list endpoint.
func (c *Client) Page(ctx context.Context, path string, query url.Values) (*Page, error) {
	body, err := c.Get(ctx, path, query)
	if err != nil {
		return nil, err
	}
	list, _ := body.(Object)
	results, ok := list["results"].([]any)
	count, _ := list["count"].(json.Number)
	total, err := strconv.Atoi(count.String())
	if !ok || err != nil {
		return nil, c.notJSON(path)
	}
	page := &Page{Objects: make([]Object, len(results)), Total: total, More: list["next"] != nil}
	for i, r := range results {
		if page.Objects[i], ok = r.(Object); !ok {
			return nil, c.notJSON(path)
		}
	}
	return page, nil
}

// Count returns the number of objects that match the filters.
func (c *Client) Count(ctx context.Context, path string, filters url.Values) (int, error) {
	page, err := c.Page(ctx, path, with(filters, "limit", "1", "fields", "id"))
	if err != nil {
		return 0, err
	}
	return page.Total, nil
}

// List reads every object of t that matches query. A "fields" parameter must
// include id. Pages are read in parallel and given to each one at a time, in no
// order after the first; Total is that of the first. An error from each stops it.
//
// An object that matches throughout the read is given exactly once, whatever
// else is created or deleted meanwhile, or List fails.
func (c *Client) List(ctx context.Context, t *Table, query url.Values, each func(*Page) error) error {
	size := PageSize
	if slices.ContainsFunc(slowFields, func(f string) bool { return strings.Contains(query.Get("fields"), f) }) {
		size /= 4 // a whole page of these could outlast a proxy's patience
	}
	query = with(query, "limit", strconv.Itoa(size), "ordering", "id")
	first, err := c.Page(ctx, t.Path, query)
	if err != nil {
		return err
	}
	if err := each(first); err != nil || !first.More {
		return err
	}
	if !t.HasFilter("id__gt") || !t.HasFilter("id__lte") {
		return c.listByOffset(ctx, t.Path, query, first, each)
	}
	after, err := lastID(t.Path, first, 0)
	if err != nil {
		return err
	}
	var mu sync.Mutex
	deliver := func(p *Page) error {
		mu.Lock()
		defer mu.Unlock()
		p.Total = first.Total
		return each(p)
	}
	pages := int64((first.Total - 1) / len(first.Objects))
	if pages < 3 {
		return c.listAfter(ctx, t.Path, query, after, deliver)
	}

	// Ranges of ids, unlike offsets, do not shift when objects come and go.
	top, err := c.Page(ctx, t.Path, with(query, "limit", "1", "fields", "id", "ordering", "-id"))
	if err != nil || len(top.Objects) == 0 {
		return err
	}
	last := ID(top.Objects[0])
	if last < after {
		return c.listAfter(ctx, t.Path, query, after, deliver)
	}
	// Whole pages to a range, so that dense ids need no extra request.
	step := int64(len(first.Objects))
	if last-after > pages*step {
		step *= (last-after)/min(pages, 32)/step + 1
	}
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(cap(c.slots))
	for from := after; from < last && ctx.Err() == nil; from += step {
		within := with(query, "id__lte", strconv.FormatInt(min(from+step, last), 10))
		g.Go(func() error { return c.listAfter(ctx, t.Path, within, from, deliver) })
	}
	stopped := ctx.Err()
	if err := g.Wait(); err != nil {
		return err
	}
	return stopped
}

// All returns every object of t that matches query, as [Client.List] reads them.
func (c *Client) All(ctx context.Context, t *Table, query url.Values) ([]Object, error) {
	var all []Object
	err := c.List(ctx, t, query, func(p *Page) error {
		all = append(all, p.Objects...)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

func (c *Client) listAfter(ctx context.Context, path string, query url.Values, after int64, each func(*Page) error) error {
	for {
		page, err := c.Page(ctx, path, with(query, "id__gt", strconv.FormatInt(after, 10)))
		if err != nil {
			return err
		}
		if after, err = lastID(path, page, after); err != nil {
			return err
		}
		if err := each(page); err != nil || !page.More {
			return err
		}
	}
}

// lastID returns where the next page starts, having checked that this one
// obeyed the order and the bound that paging by id relies on.
func lastID(path string, p *Page, after int64) (int64, error) {
	if p.More && len(p.Objects) == 0 {
		return 0, errChanged(path)
	}
	for _, o := range p.Objects {
		id := ID(o)
		if id <= after {
			return 0, fmt.Errorf("%s does not page in order of id, so it cannot be read whole: filter it to under %d rows", path, len(p.Objects))
		}
		after = id
	}
	return after, nil
}

// listByOffset serves endpoints with no id filter. Pages overlap by one object,
// which shows whether the list has shifted.
func (c *Client) listByOffset(ctx context.Context, path string, query url.Values, page *Page, each func(*Page) error) error {
	for read := len(page.Objects); page.More; read += len(page.Objects) {
		next, err := c.Page(ctx, path, with(query, "offset", strconv.Itoa(read-1)))
		if err != nil {
			return err
		}
		if len(page.Objects) == 0 || len(next.Objects) < 2 || next.Total != page.Total ||
			ID(next.Objects[0]) != ID(page.Objects[len(page.Objects)-1]) {
			return errChanged(path)
		}
		page = next
		page.Objects = page.Objects[1:]
		if err := each(page); err != nil {
			return err
		}
	}
	return nil
}

func errChanged(path string) error {
	return fmt.Errorf("%s changed while it was being read: try again", path)
}

// with returns a copy of query with the given names set to the given values.
func with(query url.Values, pairs ...string) url.Values {
	out := make(url.Values, len(query)+len(pairs)/2)
	maps.Copy(out, query)
	for i := 0; i+1 < len(pairs); i += 2 {
		out.Set(pairs[i], pairs[i+1])
	}
	return out
}
