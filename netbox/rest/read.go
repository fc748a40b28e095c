package rest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/ferrule/ferrule/netbox"
)

// A Result is a page of a list, or one object.
type Result struct {
	*Endpoint
	Items  []any // decoded JSON, without secrets
	Single bool  // the one item is the whole answer
	Offset int
	// Total counts the items on all pages. If Open, NetBox gave no count, and
	// there may be more than that.
	Total int
	Open  bool
	// Next and Previous are the API's addresses for those pages, if any.
	Next, Previous string

	base   string
	fields []string
}

// Read checks args, which are decoded JSON, and calls the endpoint. Beside the
// operation's own parameters they may hold limit, offset, fields, ordering and
// brief. Any error is one line that says what to do instead.
func (e *Endpoint) Read(ctx context.Context, c *netbox.Client, args map[string]any) (*Result, error) {
	r, err := e.request(args)
	if err != nil {
		return nil, err
	}
	query := r.page(r.offset)
	if e.offers() {
		query = url.Values{"limit": {strconv.Itoa(netbox.PageSize)}} // these take no offset
	}
	body, err := c.Get(ctx, r.path, query)
	if err != nil {
		return nil, e.explain(ctx, c, r, err)
	}

	result := &Result{Endpoint: e, Offset: r.offset, base: c.URL(), fields: r.fields}
	object, _ := body.(netbox.Object)
	count, _ := object["count"].(json.Number)
	items, paged := object["results"].([]any)
	if total, err := strconv.Atoi(count.String()); paged && err == nil {
		result.Items, result.Total = items, total
	} else if items, ok := body.([]any); ok {
		if e.Path == "ipam/prefixes/{id}/available-ips/" {
			if items, err = withoutReserved(ctx, c, e.catalog, items); err != nil {
				return nil, err
			}
		}
		result.Items = items[min(r.offset, len(items)):min(r.offset+r.limit, len(items))]
		result.Total, result.Open = len(items), e.offers() && e.Noun() != "available prefixes"
	} else if e.lists() {
		return nil, fmt.Errorf("%s did not answer with a list: check NETBOX_URL and any proxy in front", e.Path)
	} else {
		result.Items, result.Total, result.Offset, result.Single = []any{body}, 1, 0, true
		return result, nil
	}

	// NetBox's own links may name a host behind a proxy.
	link := func(offset int) string { return c.URL() + "/api/" + r.path + "?" + r.page(offset).Encode() }
	if end := r.offset + len(result.Items); end < result.Total {
		result.Next = link(end)
	}
	if r.offset > 0 {
		result.Previous = link(max(r.offset-r.limit, 0))
	}
	return result, nil
}

func (r *request) page(offset int) url.Values {
	query := maps.Clone(r.query)
	query.Set("limit", strconv.Itoa(r.limit))
	query.Set("offset", strconv.Itoa(offset))
	return query
}

// explain adds the remedy to NetBox's own complaint.
func (e *Endpoint) explain(ctx context.Context, c *netbox.Client, r *request, err error) error {
	failure, ok := errors.AsType[*netbox.Error](err)
	if !ok || failure.Body == nil {
		return err
	}
	if failure.Status == http.StatusNotFound {
		return fmt.Errorf("%w; it does not exist, or this token may not see it", err)
	}
	complaints := failure.Fields()
	for _, name := range slices.Sorted(maps.Keys(complaints)) {
		p, _ := e.param(name)
		i := slices.IndexFunc(r.query[name], func(value string) bool { return strings.Contains(complaints[name], " "+value+" ") })
		if p == nil || i < 0 {
			continue
		}
		if wrong := r.query[name][i]; p.Choices != nil {
			err = fmt.Errorf("%w; %s", err, choices(p, wrong))
		} else if slugs := e.slugsLike(ctx, c, p.Name, wrong); slugs != nil {
			err = fmt.Errorf("%w; %s takes a slug, such as %s", err, name, strings.Join(slugs, ", "))
		}
	}
	return err
}

// slugsLike looks for what was meant by a filter's value, which is most often a
// name in place of a slug.
func (e *Endpoint) slugsLike(ctx context.Context, c *netbox.Client, filter, value string) (slugs []string) {
	target := filter + "s"
	if e.Table != nil && e.Table.Column(filter+"_id") != nil {
		target = e.Table.Column(filter + "_id").Ref
	}
	t, err := e.catalog.Table(target)
	if err != nil || t.Column("slug") == nil {
		return nil
	}
	page, err := c.Page(ctx, t.Path, url.Values{"q": {value}, "fields": {"slug"}, "limit": {"5"}})
	if err != nil {
		return nil // the first error says enough
	}
	for _, o := range page.Objects {
		slugs = append(slugs, fmt.Sprint(o["slug"]))
	}
	return slugs
}

// withoutReserved drops the addresses that NetBox offers from reserved ranges.
func withoutReserved(ctx context.Context, c *netbox.Client, cat *netbox.Catalog, offered []any) ([]any, error) {
	t, err := cat.Table("ip_ranges")
	if err != nil || len(offered) == 0 {
		return offered, err
	}
	address := func(item any, field string) netip.Addr {
		o, _ := item.(netbox.Object)
		p, _ := netip.ParsePrefix(fmt.Sprint(o[field]))
		return p.Addr()
	}
	query := url.Values{"status": {"reserved"}, "vrf_id": {"null"}, "fields": {"id,start_address,end_address"}}
	first, _ := offered[0].(netbox.Object)
	if vrf, ok := first["vrf"].(netbox.Object); ok {
		query.Set("vrf_id", strconv.FormatInt(netbox.ID(vrf), 10))
	}
	ranges, err := c.All(ctx, t, query)
	if err != nil {
		return nil, fmt.Errorf("check for reserved ranges: %w", err)
	}
	for _, r := range ranges {
		start, end := address(r, "start_address"), address(r, "end_address")
		offered = slices.DeleteFunc(offered, func(item any) bool {
			a := address(item, "address")
			return start.Compare(a) <= 0 && a.Compare(end) <= 0
		})
	}
	return offered, nil
}
