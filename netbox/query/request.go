package query

import (
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/ferrule/ferrule/netbox"
)

// ask calls send with query, and again without any id or tag that NetBox says
// does not exist, since that matches no row. If NetBox objects to a filter in
// another way, ok is false and the next pass does without that filter.
func (r *run) ask(v *vtable, query url.Values, send func(url.Values) error) (ok bool, err error) {
	for tries := 0; ; tries++ {
		err := send(query)
		e, isAnswer := errors.AsType[*netbox.Error](err)
		if !isAnswer || e.Status != http.StatusBadRequest {
			return err == nil, err
		}
		complaints := e.Fields()
		names := slices.Sorted(maps.Keys(complaints))
		i := slices.IndexFunc(names, func(name string) bool { return query.Has(name) && name != "fields" })
		if i < 0 {
			return false, err
		}
		name := names[i]
		base, negated := strings.CutSuffix(name, "__n")
		rest := slices.DeleteFunc(slices.Clone(query[name]), func(value string) bool {
			return value != "null" && strings.Contains(complaints[name], ". "+value+" is not one of the available choices")
		})
		if len(rest) == len(query[name]) || tries == maxUnknownValues || (base != "tag" && !strings.HasSuffix(base, "_id")) {
			r.locked(func() { v.rejected[name] = true })
			return false, nil
		}
		if name == "tag" || len(rest) == 0 && !negated {
			return true, nil
		}
		query = maps.Clone(query)
		query[name] = rest
	}
}

// splitQuery divides a query that is too long for one request, by its longest
// list of ids. No row matches two of the parts.
func splitQuery(query url.Values) (parts []url.Values, ok bool) {
	if len(query.Encode()) <= maxQueryBytes {
		return []url.Values{query}, true
	}
	name := slices.MaxFunc(slices.Sorted(maps.Keys(query)), func(a, b string) int { return len(query[a]) - len(query[b]) })
	rest := maps.Clone(query)
	delete(rest, name)
	if (name != "id" && !strings.HasSuffix(name, "_id")) || len(rest.Encode()) > maxFilterBytes {
		return nil, false
	}
	return batches(rest, name, slices.Compact(slices.Sorted(slices.Values(query[name])))), true
}

// batches adds values to copies of query, as many to each as fit in a request.
func batches(query url.Values, name string, values []string) []url.Values {
	var out []url.Values
	room := 0
	for _, value := range values {
		size := len(name) + len(url.QueryEscape(value)) + 2
		if size > room {
			out = append(out, maps.Clone(query))
			room = maxQueryBytes - len(query.Encode())
		}
		out[len(out)-1].Add(name, value)
		room -= size
	}
	return out
}
