package query

import (
	"fmt"
	"math"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/ferrule/ferrule/netbox"
)

// This file is the table of what NetBox's filters mean, which its schema does
// not say. A filter here selects every row that meets its condition; an exact
// one selects no others. TestRealAgreement holds each entry to that, on the
// columns of a real server.

type operator int

const (
	opEqual operator = iota // to any of the values
	opEqualFold
	opNotEqual
	opLess
	opAtMost
	opMore
	opAtLeast
	opNull
	opNotNull
	opLike
	opWithin // ip_within(column, value)
	opHas    // has(column, value)
)

// A filter is a query parameter that stands for a condition.
type filter struct {
	name   string
	values []string
	exact  bool
}

// A condition compares a column with values of its own type, none of them NULL.
type condition struct {
	column *netbox.Column
	op     operator
	values []any
}

// pushdown returns the filter for a condition, if there is one. With wantExact
// it prefers an exact filter to one that the database can answer faster.
func pushdown(cat *netbox.Catalog, t *netbox.Table, cond condition, wantExact bool) (filter, bool) {
	c := cond.column
	values := make([]string, len(cond.values))
	for i, v := range cond.values {
		if f, ok := v.(float64); ok {
			values[i] = strconv.FormatFloat(f, 'f', -1, 64)
		} else {
			values[i] = fmt.Sprint(v)
		}
	}
	var f filter
	switch {
	case slices.Contains(misleading, t.Name+"."+c.Name):
	case c.Custom:
		// Whether it matches the whole value or any part is the operator's choice.
		if cond.op == opEqual && c.Kind == netbox.KindBoolean {
			f = booleanFilter(c, cond.op, values)
		} else if cond.op == opEqual && c.Kind != netbox.KindTime && c.Kind != netbox.KindList && c.Kind != netbox.KindDate {
			f = filter{c.Name, values, false}
		}
		f.exact = false
	case t.Plugin() && c.Name != "id":
		if cond.op == opEqual && c.Kind == netbox.KindRef {
			f = filter{c.Name, values, false}
		}
	case cond.op == opWithin:
		f = withinFilter(t, c, values)
	case cond.op == opHas:
		if c.Name == "tags" && c.Ref == "tags" && t.HasFilter("tag__n") {
			f = filter{"tag", values, true}
		}
	case c.Kind == netbox.KindRef:
		f = referenceFilter(cat, t, c, cond.op, values)
	case c.Kind == netbox.KindBoolean:
		f = booleanFilter(c, cond.op, values)
	case c.Kind == netbox.KindTime, c.Kind == netbox.KindDate:
		f = timeFilter(t, c, cond.op, values)
	case c.Kind == netbox.KindList, c.Kind == netbox.KindJSON:
	case c.Kind != netbox.KindText, c.Choices != nil && cond.op != opLike && cond.op != opEqualFold:
		f = scalarFilter(c, cond.op, values)
		f.exact = f.exact && !mayKeepNulls(cond)
	default:
		f = textFilter(t, c, cond.op, values, wantExact)
	}
	p := t.Filter(f.name)
	if p == nil || (len(f.values) > 1 && !p.Multi) {
		return filter{}, false
	}
	// NetBox trims a value, ignores an empty one and reads "null" as NULL.
	if slices.ContainsFunc(f.values, func(v string) bool {
		return v == "" || v != strings.TrimSpace(v) || strings.ContainsFunc(v, unicode.IsControl) || len(v) > maxFilterBytes/3
	}) || slices.Contains(values, "null") {
		return filter{}, false
	}
	return f, true
}

// misleading lists columns whose filter of the same name means something else.
var misleading = []string{"event_rules.action_is_available", "service_templates.protocol", "services.protocol"}

func referenceFilter(cat *netbox.Catalog, t *netbox.Table, c *netbox.Column, op operator, values []string) filter {
	// A filter on a tree includes descendants: a superset, whose negation is useless.
	target, err := cat.Table(c.Ref)
	exact := err == nil && c.Ref != "module_bays" && (target.Column("parent_id") == nil || target.Column("slug") == nil)
	switch {
	case op == opEqual:
		return filter{c.Name, values, exact}
	case t.HasFilter(c.Name + "__empty"): // NetBox treats this one as a number
		return scalarFilter(c, op, values)
	case op == opNull:
		return filter{c.Name, []string{"null"}, true}
	case op == opNotNull:
		return filter{c.Name + "__n", []string{"null"}, true}
	case op == opNotEqual && exact && c.Nullable:
		return filter{c.Name + "__n", append(values, "null"), true}
	case op == opNotEqual && exact:
		return filter{c.Name + "__n", values, true}
	}
	return filter{}
}

func booleanFilter(c *netbox.Column, op operator, values []string) filter {
	if (op != opEqual && op != opNotEqual) || len(values) != 1 || (values[0] != "0" && values[0] != "1") {
		return filter{}
	}
	return filter{c.Name, []string{strconv.FormatBool((values[0] == "1") == (op == opEqual))}, true}
}

// scalarFilter serves numbers and choices.
func scalarFilter(c *netbox.Column, op operator, values []string) filter {
	switch op {
	case opEqual:
		return filter{c.Name, values, true}
	case opNotEqual: // NetBox keeps the rows with no value, and SQL does not
		return filter{c.Name + "__n", values, !c.Nullable}
	case opNull, opNotNull:
		return filter{c.Name + "__empty", []string{strconv.FormatBool(op == opNull)}, true}
	case opLess, opAtMost, opMore, opAtLeast:
		if c.Kind != netbox.KindText {
			return filter{c.Name + [...]string{"__lt", "__lte", "__gt", "__gte"}[op-opLess], values, true}
		}
	}
	return filter{}
}

// mayKeepNulls reports whether a bound might lie outside what its column can
// store. Django then drops the filter, and the rows with no value stay. The
// narrowest integers run from 0 to 32,767.
func mayKeepNulls(cond condition) bool {
	return cond.column.Nullable && slices.ContainsFunc(cond.values, func(v any) bool {
		n, ok := v.(int64)
		return ok && (n < 0 && (cond.op == opMore || cond.op == opAtLeast) || n > math.MaxInt16 && (cond.op == opLess || cond.op == opAtMost))
	})
}

// timeFilter allows for columns being cut to whole seconds and compared as text.
func timeFilter(t *netbox.Table, c *netbox.Column, op operator, values []string) filter {
	if len(values) != 1 {
		return filter{}
	}
	at, err := time.Parse(time.DateOnly, values[0])
	if c.Kind == netbox.KindDate {
		if err != nil {
			return filter{}
		}
		return scalarFilter(c, op, values)
	}
	if err != nil {
		if at, err = time.Parse(netbox.TimeFormat, values[0]); err != nil || at.Format(netbox.TimeFormat) != values[0] {
			return filter{}
		}
		if op == opMore || op == opAtMost {
			at = at.Add(time.Second)
		}
	}
	var names []string
	switch op {
	case opMore, opAtLeast:
		names = []string{c.Name + "__gte", c.Name + "_after"}
	case opLess, opAtMost:
		names, at = []string{c.Name + "__lte", c.Name + "_before"}, at.Add(-time.Microsecond)
	}
	if i := slices.IndexFunc(names, t.HasFilter); i >= 0 {
		return filter{names[i], []string{at.Format(time.RFC3339Nano)}, true}
	}
	return filter{}
}

func withinFilter(t *netbox.Table, c *netbox.Column, values []string) filter {
	name := map[string]string{"ip_addresses.address": "parent", "prefixes.prefix": "within_include"}[t.Name+"."+c.Name]
	for i, v := range values {
		p, ok := parseNetwork(v)
		if !ok || (name != "parent" && p.IsSingleIP()) {
			return filter{}
		}
		values[i] = p.Masked().String()
	}
	return filter{name, values, false}
}

// isObjectType reports whether c holds names such as "dcim.interface".
func isObjectType(c *netbox.Column) bool {
	return c.Kind == netbox.KindText && c.Choices == nil && slices.Contains([]string{
		"assigned_object_type", "changed_object_type", "component_type", "connected_endpoints_type", "interface_type",
		"link_peers_type", "member_type", "object_type", "parent_object_type", "scope_type", "termination_type",
	}, c.Name)
}

func textFilter(t *netbox.Table, c *netbox.Column, op operator, values []string, wantExact bool) filter {
	all := func(ok func(string) bool) bool {
		return !slices.ContainsFunc(values, func(v string) bool { return !ok(v) })
	}
	switch {
	case isObjectType(c):
		if op == opEqual && all(func(v string) bool { return strings.Count(v, ".") == 1 && v == strings.ToLower(v) }) {
			return filter{c.Name, values, true}
		}
		return filter{}
	case t.Name == "ip_addresses" && c.Name == "address", t.Name == "prefixes" && c.Name == "prefix":
		if op == opEqual && all(func(v string) bool { _, err := netip.ParsePrefix(v); return err == nil }) {
			return filter{c.Name, values, false}
		}
		return filter{}
	case c.Name == "mac_address", c.Name == "wwn", c.Name == "request_id":
		// These are not stored as text, and an interface has several MAC addresses.
		if op == opEqual && all(func(v string) bool { return len(v) >= 17 && strings.Trim(v, "0123456789ABCDEFabcdef:-") == "" }) {
			return filter{c.Name, values, false}
		}
		return filter{}
	case !t.HasFilter(c.Name + "__ic"):
		return filter{} // without lookups it is custom code, which might do anything
	}

	blank := len(values) == 1 && values[0] == ""
	regex := t.HasFilter(c.Name + "__regex")
	switch {
	case op == opNull && c.Nullable, op == opEqual && blank:
		return filter{c.Name + "__empty", []string{"true"}, op == opEqual && !c.Nullable}
	case op == opNotEqual && blank:
		return filter{c.Name + "__empty", []string{"false"}, true}
	case op == opNotEqual:
		return filter{c.Name + "__n", values, !c.Nullable}
	case op == opEqual && (!wantExact || !regex):
		return filter{c.Name, values, false} // some ignore case
	case (op == opEqual || op == opEqualFold || op == opLike) && regex:
		for i, v := range values {
			values[i] = toRegex(v, op)
		}
		return filter{c.Name + "__regex", values, c.Choices == nil}
	case op == opLike:
		return likeFilter(c, values[0])
	}
	return filter{}
}

// toRegex matches what SQLite would. SQLite folds the case of ASCII letters
// only, so PostgreSQL's own case folding would not do.
func toRegex(text string, op operator) string {
	var b strings.Builder
	b.WriteByte('^')
	for _, r := range text {
		switch {
		case op == opLike && r == '%':
			b.WriteString(".*")
		case op == opLike && r == '_':
			b.WriteByte('.')
		case op != opEqual && r <= unicode.MaxASCII && unicode.IsLetter(r):
			b.WriteString("[" + string(unicode.ToLower(r)) + string(unicode.ToUpper(r)) + "]")
		case strings.ContainsRune(`\^$.|?*+()[]{}`, r):
			b.WriteString(`\` + string(r))
		default:
			b.WriteRune(r)
		}
	}
	return b.String() + "$"
}

// likeFilter looks for the pattern's longest plain part, on a NetBox too old
// for regular expressions.
func likeFilter(c *netbox.Column, pattern string) filter {
	longest := ""
	for part := range strings.FieldsFuncSeq(pattern, func(r rune) bool { return r == '%' || r == '_' || r <= ' ' || r > unicode.MaxASCII }) {
		if len(part) > len(longest) && part != "null" {
			longest = part
		}
	}
	return filter{c.Name + "__ic", []string{longest}, false}
}
