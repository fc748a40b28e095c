package netboxtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

type row = map[string]any

// A table's rows hold references as ids and choices as values.
type table struct {
	path, model string
	fields      []field
	rows        []row
	denied      bool
}

type field struct {
	name     string
	kind     string // a JSON Schema type, "time", "tags", or "" for anything
	ref      string // the model referred to
	choices  []string
	nullable bool
}

func (f field) filterName() string {
	switch {
	case f.ref != "":
		return f.name + "_id"
	case f.kind == "tags":
		return "tag"
	}
	return f.name
}

func (f field) lookups() []string {
	switch {
	case f.ref != "":
		return []string{"n"}
	case f.kind == "integer" || f.kind == "time":
		return []string{"n", "gt", "gte", "lt", "lte", "empty"}
	case f.kind == "string":
		return []string{"n", "ic", "regex", "empty"}
	}
	return nil
}

func (t *table) render(o row, fields string) row {
	out := row{}
	for _, f := range t.fields {
		if fields != "" && !slices.Contains(strings.Split(fields, ","), f.name) {
			continue
		}
		v := o[f.name]
		switch {
		case f.kind == "tags":
			tags := []row{}
			slugs, _ := v.([]string)
			for i, slug := range slugs {
				tags = append(tags, row{"id": i + 1, "slug": slug})
			}
			v = tags
		case v == nil:
		case f.ref != "":
			v = row{"id": v, "display": fmt.Sprint(f.ref, " ", v)}
		case f.choices != nil:
			v = row{"value": v, "label": strings.ToUpper(fmt.Sprint(v))}
		}
		out[f.name] = v
	}
	return out
}

// filter returns the test for one query parameter, or a complaint about it.
func (s *Server) filter(t *table, param string, values []string) (keep func(row) bool, complaint string) {
	name, lookup, _ := strings.Cut(param, "__")
	if name == "parent" && t.model == "IPAddress" {
		return func(o row) bool {
			return slices.ContainsFunc(values, func(v string) bool {
				p, err := netip.ParsePrefix(v)
				return err == nil && p.Contains(netip.MustParsePrefix(o["address"].(string)).Addr())
			})
		}, ""
	}
	i := slices.IndexFunc(t.fields, func(f field) bool { return f.filterName() == name })
	if i < 0 || (lookup != "" && !slices.Contains(t.fields[i].lookups(), lookup)) {
		return func(row) bool { return true }, ""
	}
	f := t.fields[i]
	for _, v := range values {
		if (lookup == "" || lookup == "n") && v != "null" && !s.valid(f, v) {
			return nil, "Select a valid choice. " + v + " is not one of the available choices."
		}
	}
	return func(o row) bool {
		return slices.ContainsFunc(values, func(v string) bool { return s.matches(t, f, lookup, o[f.name], v) }) != (lookup == "n")
	}, ""
}

func (s *Server) valid(f field, value string) bool {
	if f.ref != "" {
		return s.find(f.ref, value) != nil
	}
	return f.choices == nil || slices.Contains(f.choices, value)
}

func (s *Server) find(model, id string) row {
	for _, t := range s.tables {
		for _, o := range t.rows {
			if t.model == model && fmt.Sprint(o["id"]) == id {
				return o
			}
		}
	}
	return nil
}

func (s *Server) matches(t *table, f field, lookup string, have any, want string) bool {
	text := fmt.Sprint(have)
	switch {
	case lookup == "empty":
		return (have == nil || have == "") == (want == "true")
	case have == nil:
		return want == "null"
	case f.kind == "tags":
		return slices.Contains(have.([]string), want)
	case f.ref == "Region" && f.name != "parent":
		return text == want || s.matches(t, f, lookup, s.find(f.ref, text)["parent"], want) && want != "null"
	case lookup == "ic":
		return strings.Contains(strings.ToLower(text), strings.ToLower(want))
	case lookup == "regex":
		return regexp.MustCompile(want).MatchString(text)
	case lookup == "" && t.model == "Device" && f.name == "name":
		return strings.EqualFold(text, want)
	}
	order := strings.Compare(text, want)
	if n, ok := have.(int); ok {
		bound, _ := strconv.Atoi(want)
		order = cmp.Compare(n, bound)
	}
	return map[string]bool{"": order == 0, "n": order == 0, "gt": order > 0, "gte": order >= 0, "lt": order < 0, "lte": order <= 0}[lookup]
}

// schema describes the tables in the shape that NetBox's OpenAPI document has.
func (s *Server) schema() row {
	ref := func(name string) row { return row{"$ref": "#/components/schemas/" + name} }
	body := func(schema row) row { return row{"content": row{"application/json": row{"schema": schema}}} }
	paths, components := row{}, row{}
	for _, t := range s.tables {
		var properties []string // as text, to keep their order
		var params []row
		for _, f := range t.fields {
			property, param := row{"type": f.kind}, row{"type": "array", "items": row{"type": f.kind}}
			switch {
			case f.ref != "":
				property, param["items"] = row{"allOf": []row{ref("Brief" + f.ref)}}, row{"type": "integer"}
			case f.choices != nil:
				property = row{"type": "object", "properties": row{"value": row{"type": "string", "enum": f.choices}}}
			case f.kind == "time":
				property = row{"type": "string", "format": "date-time"}
				param["items"] = row{"type": "string", "format": "date-time"}
			case f.kind == "tags":
				property, param["items"] = row{"type": "array", "items": ref("NestedTag")}, row{"type": "string"}
			case f.kind == "boolean":
				param = row{"type": "boolean"}
			}
			property["nullable"] = f.nullable
			text, _ := json.Marshal(property)
			properties = append(properties, fmt.Sprintf("%q:%s", f.name, text))
			if f.kind != "" || f.ref != "" {
				params = append(params, row{"in": "query", "name": f.filterName(), "schema": param})
			}
			for _, lookup := range f.lookups() {
				params = append(params, row{"in": "query", "name": f.filterName() + "__" + lookup, "schema": param})
			}
		}
		if t.model == "IPAddress" {
			params = append(params, row{"in": "query", "name": "parent", "schema": row{"type": "array", "items": row{"type": "string"}}})
		}
		properties = append(properties, `"display_url":{"type":"string"}`)
		components[t.model] = row{"properties": json.RawMessage("{" + strings.Join(properties, ",") + "}")}
		components["Paginated"+t.model+"List"] = row{"properties": row{"results": row{"type": "array", "items": ref(t.model)}}}
		id := strings.NewReplacer("/", "_", "-", "_").Replace(t.path)
		paths["/api/"+t.path] = row{"get": row{
			"operationId": id + "list", "parameters": params,
			"responses": row{"200": body(ref("Paginated" + t.model + "List"))},
		}}
		paths["/api/"+t.path+"{id}/"] = row{"get": row{
			"operationId": id + "retrieve",
			"parameters":  []row{{"in": "path", "name": "id", "required": true, "schema": row{"type": "integer"}}},
			"responses":   row{"200": body(ref(t.model))},
		}}
	}
	return row{"paths": paths, "components": row{"schemas": components}}
}
