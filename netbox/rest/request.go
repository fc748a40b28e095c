package rest

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/ferrule/ferrule/internal/suggest"
	"github.com/ferrule/ferrule/netbox"
)

// maxQueryBytes keeps a request under the 4,094 bytes that gunicorn allows.
const maxQueryBytes = 3500

// A request is a call whose arguments have been checked.
type request struct {
	path          string
	query         url.Values // without limit and offset
	limit, offset int
	fields        []string
}

// request checks every argument, and reports all the faults on one line.
func (e *Endpoint) request(args map[string]any) (*request, error) {
	r := &request{path: e.Path, query: url.Values{}, limit: DefaultLimit}
	var faults []string
	for _, name := range slices.Sorted(maps.Keys(args)) {
		if err := e.set(r, name, args[name]); err != nil {
			faults = append(faults, err.Error())
		}
	}
	for _, p := range e.params {
		if _, given := args[p.Name]; p.Required && !given {
			faults = append(faults, p.Name+" is required")
		}
	}
	if len(r.query.Encode()) > maxQueryBytes {
		faults = append(faults, fmt.Sprintf("the filters are over %d bytes: split the list of values between calls", maxQueryBytes))
	}
	if faults != nil {
		return nil, errors.New(e.Noun() + ": " + strings.Join(faults, "; "))
	}
	return r, nil
}

func (e *Endpoint) set(r *request, name string, value any) (err error) {
	switch {
	case value == nil && isControl(name):
	case name == "limit":
		if r.limit, err = wholeNumber(value); err != nil || r.limit < 1 || r.limit > MaxLimit {
			return fmt.Errorf("limit is from 1 to %d", MaxLimit)
		}
	case name == "offset":
		if r.offset, err = wholeNumber(value); err != nil || r.offset < 0 {
			return errors.New("offset is a whole number from 0")
		}
	case name == "brief" && e.Table != nil:
		text, _ := scalar(value)
		brief, ok := boolean(text)
		if !ok {
			return errors.New("brief takes true or false")
		}
		if brief { // NetBox reads brief=false as true
			r.query.Set(name, "1")
		}
	case name == "fields" && e.Table != nil:
		if r.fields, err = e.fields(words(value)); len(r.fields) > 0 {
			r.query.Set(name, strings.Join(r.fields, ","))
		}
	case name == "ordering" && e.lists():
		var order []string
		if order, err = e.ordering(words(value)); len(order) > 0 {
			r.query.Set(name, strings.Join(order, ","))
		}
	default:
		values, err := e.filter(name, value)
		if err != nil {
			return err
		}
		p, lookup := e.param(name)
		if p.InPath {
			r.path = strings.Replace(r.path, "{"+name+"}", values[0], 1)
			return nil
		}
		r.query[name] = values
		if empty := p.Name + "__empty"; strings.HasPrefix(name, "cf_") && strings.HasPrefix(lookup, "lt") && !r.query.Has(empty) {
			// Custom fields are JSON, where PostgreSQL puts null below any value.
			r.query.Set(empty, "false")
		}
	}
	return err
}

func wholeNumber(v any) (int, error) {
	text, _ := scalar(v)
	n, err := strconv.ParseInt(text, 10, 32)
	return int(n), err
}

// words reads a list of names, or one string with commas between them.
func words(v any) []string {
	switch v := v.(type) {
	case []string:
		return words(strings.Join(v, ","))
	case []any:
		var all []string
		for _, item := range v {
			all = append(all, words(item)...)
		}
		return all
	}
	return strings.FieldsFunc(fmt.Sprint(v), func(r rune) bool { return r == ',' || r == ' ' })
}

// Fields returns the fields of t's objects, in the order that NetBox gives them.
func Fields(t *netbox.Table) []string {
	var fields []string
	for _, c := range t.Columns {
		if field := c.APIField(); !slices.Contains(fields, field) {
			fields = append(fields, field)
		}
		// The expanded copy of a generic reference is not a column.
		if base, ok := strings.CutSuffix(c.Field, "_id"); ok && t.Column(base+"_type") != nil {
			fields = append(fields, base)
		}
	}
	return append(fields, "custom_fields", "url", "display_url")
}

// fields checks the names of fields, since NetBox drops one that it does not know.
func (e *Endpoint) fields(names []string) ([]string, error) {
	known := Fields(e.Table)
	var fields []string
	for _, name := range names {
		if c := e.Table.Column(name); c != nil {
			name = c.APIField() // site_id is found in site, and cf_owner in custom_fields
		}
		switch {
		case slices.Contains(fields, name):
		case slices.Contains(known, name):
			fields = append(fields, name)
		case netbox.IsSecret(e.Path, name):
			return nil, fmt.Errorf("the field %s may hold secrets, so it cannot be read", name)
		default:
			return nil, fmt.Errorf("no field %q%s", name, cmp.Or(suggest.Hint(name, known), ": the fields are "+strings.Join(known, ", ")))
		}
	}
	return fields, nil
}

// ordering checks an order, since NetBox drops a field that it cannot sort by.
func (e *Endpoint) ordering(terms []string) ([]string, error) {
	var sortable []string
	for _, c := range e.Table.Columns {
		// What the database holds has a filter, unlike what is worked out afterwards.
		stored := e.has(c.Name) || e.has(c.Name+"_after") || c.Name == "id"
		if stored && !c.Custom && c.Kind != netbox.KindList && c.Kind != netbox.KindJSON && !slices.Contains(unsortable, e.Table.Name+"."+c.Field) {
			sortable = append(sortable, c.Field)
		}
	}
	for _, term := range terms {
		if field := strings.TrimPrefix(term, "-"); !slices.Contains(sortable, field) {
			return nil, fmt.Errorf("NetBox cannot order by %q%s", field, cmp.Or(suggest.Hint(field, sortable), ": it can by "+strings.Join(sortable, ", ")))
		}
	}
	if len(terms) > 0 && !slices.Contains(terms, "id") && !slices.Contains(terms, "-id") {
		terms = append(terms, "id") // or ties could repeat or go missing between pages
	}
	return terms, nil
}

// unsortable lists fields that have a filter, and yet are worked out in Python.
var unsortable = []string{
	"devices.parent_device", "interfaces.mac_address", "virtualization_interfaces.mac_address",
	"ip_addresses.family", "prefixes.family", "prefixes.children", "aggregates.family", "ip_ranges.family",
}
