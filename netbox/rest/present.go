package rest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/netbox"
)

// Status sums a result up in one line: a mark, the count and the next step.
func (r *Result) Status() string {
	end, noun := r.Offset+len(r.Items), r.Noun()
	switch {
	case r.Single && r.Table != nil:
		return "✓ 1 of the " + noun + "."
	case r.Single:
		return "✓ Read " + noun + "."
	case r.Open:
		return fmt.Sprintf("✓ %d %s from offset %d. NetBox gives no total, so there may be more: continue from offset %d.", len(r.Items), noun, r.Offset, end)
	case r.Total == 0 && r.lists():
		return "○ No " + noun + " match. Loosen a filter, or search with q."
	case r.Total == 0:
		return "○ No " + noun + "."
	case len(r.Items) == 0:
		return fmt.Sprintf("○ Offset %d is past the end: %s has %d in all.", r.Offset, noun, r.Total)
	case end < r.Total:
		return fmt.Sprintf("✓ %s: %d to %d of %d. Continue from offset %d, or add a filter.", noun, r.Offset+1, end, r.Total, end)
	case r.Offset > 0:
		return fmt.Sprintf("✓ %s: %d to %d of %d, the last.", noun, r.Offset+1, end, r.Total)
	}
	return fmt.Sprintf("✓ %s: %d in all.", noun, r.Total)
}

// Display returns the result as a table, with related objects by name. Unless
// fields were asked for, it leaves out those that say little.
func (r *Result) Display() *ferrule.Display {
	objects := make([]netbox.Object, len(r.Items))
	for i, item := range r.Items {
		objects[i] = r.asObject(item)
	}
	columns := r.fields
	if columns == nil {
		columns = r.columns(objects)
	}
	table := &ferrule.Table{Columns: columns, Rows: [][]any{}}
	for _, o := range objects {
		row, links := make([]any, len(columns)), make([]string, len(columns))
		for i, field := range columns {
			row[i], links[i] = Brief(o[field]), r.link(o, field)
		}
		table.Rows, table.Links = append(table.Rows, row), append(table.Links, links)
	}
	if r.Single { // read down the page
		tall := &ferrule.Table{Columns: []string{"field", "value"}}
		for i, field := range columns {
			tall.Rows = append(tall.Rows, []any{field, table.Rows[0][i]})
			tall.Links = append(tall.Links, []string{"", table.Links[0][i]})
		}
		table = tall
	}
	return &ferrule.Display{Table: table, Note: r.Status()}
}

func (r *Result) asObject(item any) netbox.Object {
	if o, ok := item.(netbox.Object); ok {
		return o
	}
	if hop, ok := item.([]any); ok && len(hop) == 3 && r.Noun() == "trace" {
		return netbox.Object{"a": hop[0], "b": hop[2], "cable": hop[1]}
	}
	return netbox.Object{"value": item}
}

func (r *Result) columns(objects []netbox.Object) []string {
	used := map[string]bool{}
	for _, o := range objects {
		for field, value := range o {
			used[field] = used[field] || !IsBlank(value)
		}
	}
	var order, columns []string
	if r.Table != nil {
		order = Fields(r.Table)
	}
	for _, field := range append(order, slices.Sorted(maps.Keys(used))...) {
		noise := field == "url" || field == "display_url" || strings.HasPrefix(field, "_") || field == "display" && used["name"]
		detail := strings.HasSuffix(field, "_count") || field == "created" || field == "last_updated" || field == "comments"
		if used[field] && !noise && (r.Single || !detail) && !slices.Contains(columns, field) {
			columns = append(columns, field)
		}
	}
	return columns
}

func (r *Result) link(o netbox.Object, field string) string {
	t := r.Table
	if t == nil {
		return ""
	}
	if c := t.Column(field + "_id"); c != nil && c.Field == field {
		o, _ = o[field].(netbox.Object)
		t, _ = r.catalog.Table(c.Ref)
	} else if field != "id" && field != "name" && field != "display" {
		return ""
	}
	if t == nil || netbox.ID(o) == 0 {
		return ""
	}
	return t.Link(r.base, netbox.ID(o))
}

// IsBlank reports whether a JSON value is null, empty, or made only of those.
func IsBlank(v any) bool {
	switch v := v.(type) {
	case []any:
		return len(v) == 0
	case netbox.Object:
		return !slices.ContainsFunc(slices.Collect(maps.Values(v)), func(item any) bool { return !IsBlank(item) })
	}
	return v == nil || v == ""
}

// Brief reduces a JSON value to one cell: a choice to its value, and a related
// object to its name and id. Scalars stay as they are.
func Brief(v any) any {
	var parts []string
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			text := fmt.Sprint(cmp.Or(Brief(item), "null"))
			if _, nested := item.([]any); nested {
				text = "[" + text + "]"
			}
			parts = append(parts, text)
		}
	case netbox.Object:
		if value, ok := v["value"]; ok && len(v) == 2 && v["label"] != nil {
			return value
		}
		if v["display"] != nil && v["id"] != nil {
			return Label(v) + " #" + strconv.FormatInt(netbox.ID(v), 10)
		}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if !IsBlank(v[key]) && key != "url" && key != "display_url" {
				parts = append(parts, fmt.Sprintf("%s=%v", key, Brief(v[key])))
			}
		}
	default:
		return v
	}
	return strings.Join(parts, ", ")
}

// Label names an object, after its device or machine if it is part of one.
func Label(o netbox.Object) string {
	label := fmt.Sprint(cmp.Or(o["display"], o["name"]))
	if parent, ok := cmp.Or(o["device"], o["virtual_machine"]).(netbox.Object); ok {
		return fmt.Sprint(cmp.Or(parent["name"], parent["display"]), " ", label)
	}
	return label
}
