// Package rest reads any operation of NetBox's REST API, having checked its
// arguments against the catalog.
//
// NetBox answers an unknown filter, or an odd value for a known one, with 200
// and every row. Here each is either sent in the form that NetBox obeys, or
// refused with the right spelling.
package rest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/ferrule/ferrule/netbox"
)

// The objects in a page.
const (
	DefaultLimit = 15
	MaxLimit     = 100
)

// An Endpoint is one read operation.
type Endpoint struct {
	Path string // as in [netbox.Operation]
	// Table is the type of the objects that it returns. It is nil for the rest,
	// such as a trace or the server's status.
	Table *netbox.Table

	catalog     *netbox.Catalog
	id          string
	description string
	params      []netbox.Param
}

// Endpoints returns one endpoint for each of cat's operations, in their order.
func Endpoints(cat *netbox.Catalog) []*Endpoint {
	tables := make(map[string]*netbox.Table, 2*len(cat.Tables))
	for _, t := range cat.Tables {
		tables[t.Path], tables[t.Path+"{id}/"] = t, t
	}
	endpoints := make([]*Endpoint, len(cat.Operations))
	for i, op := range cat.Operations {
		e := &Endpoint{Path: op.Path, Table: tables[op.Path], catalog: cat, id: op.ID, description: op.Description, params: op.Params}
		if e.lists() {
			e.params = e.Table.Filters
		}
		endpoints[i] = e
	}
	return endpoints
}

// List returns the endpoint that lists t.
func List(cat *netbox.Catalog, t *netbox.Table) *Endpoint {
	return &Endpoint{Path: t.Path, Table: t, catalog: cat, params: t.Filters}
}

// Detail returns the endpoint that reads one object of t, by the argument "id".
func Detail(cat *netbox.Catalog, t *netbox.Table) *Endpoint {
	id := netbox.Param{Name: "id", Type: "integer", InPath: true, Required: true}
	return &Endpoint{Path: t.Path + "{id}/", Table: t, catalog: cat, params: []netbox.Param{id}}
}

func (e *Endpoint) lists() bool { return e.Table != nil && e.Path == e.Table.Path }

// Name identifies the operation in letters, digits and underscores.
func (e *Endpoint) Name() string {
	return strings.Join(strings.FieldsFunc(cmp.Or(e.id, e.Path), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9')
	}), "_")
}

// Category names the part of NetBox, or the plugin, that the endpoint is in.
func (e *Endpoint) Category() string {
	path, plugin := strings.CutPrefix(e.Path, "plugins/")
	app, below, _ := strings.Cut(path, "/")
	switch {
	case below == "", !plugin && (app == "core" || app == "users"):
		return "system"
	case plugin:
		return app + " plugin"
	case app == "dcim", app == "ipam", app == "vpn":
		return strings.ToUpper(app)
	}
	return app
}

// Noun says in words what the endpoint returns: "ip addresses", "trace".
func (e *Endpoint) Noun() string {
	if e.Table != nil {
		return strings.ReplaceAll(e.Table.Name, "_", " ")
	}
	segments := slices.DeleteFunc(strings.Split(e.Path, "/"), func(s string) bool { return s == "" || s[0] == '{' })
	return strings.ReplaceAll(segments[len(segments)-1], "-", " ")
}

// Description tells a model what the endpoint does and how its filters vary.
func (e *Endpoint) Description() string {
	switch {
	case e.lists():
		return "List " + e.Noun() + ". A list of values means any (for tag, all). A related object goes by slug, or by number with _id added. " +
			"Suffixes: __n not, __ic contains, __isw starts, __gte, __lte, __empty."
	case e.Table != nil:
		return "Get one of the " + e.Noun() + " by id."
	case e.offers():
		// The schema describes these as if they read one object.
		return "List the first free, " + e.Noun() + ". GET " + e.Path
	}
	first, _, _ := strings.Cut(e.description, "\n")
	return strings.TrimSpace(first + " GET " + e.Path)
}

// offers reports whether the endpoint lists what is free, and not what exists.
func (e *Endpoint) offers() bool { return strings.Contains(e.Path, "/{id}/available-") }

// isControl reports whether a parameter shapes the answer, and selects nothing.
func isControl(name string) bool {
	switch name {
	case "limit", "offset", "start", "ordering", "fields", "omit", "brief", "format",
		"render", "unit_width", "unit_height", "legend_width", "margin_width", "include_images":
		return true
	}
	return false
}

// Schema returns the JSON Schema of the arguments. To stay small it leaves out
// what [Endpoint.Description] gives by rule, and filters that few questions
// need. [Endpoint.Read] takes those too, and lists them when it refuses a name.
func (e *Endpoint) Schema() json.RawMessage {
	var properties, required []string
	named := make(map[string]bool, len(e.params))
	for _, p := range e.params {
		named[p.Name] = true
	}
	for _, p := range e.params {
		base, byID := strings.CutSuffix(p.Name, "_id")
		if isControl(p.Name) || !p.Required && (byID && named[base] || isRare(p.Name)) {
			continue
		}
		name := quote(p.Name)
		properties = append(properties, name+":"+paramSchema(&p))
		if p.Required {
			required = append(required, name)
		}
	}
	if e.Table != nil {
		properties = append(properties, `"fields":{"type":"array"}`)
	}
	if e.lists() {
		properties = append(properties, `"ordering":{"type":["string","array"]}`)
	}
	if e.lists() || e.Table == nil {
		properties = append(properties, fmt.Sprintf(`"limit":{"type":"integer","maximum":%d},"offset":{"type":"integer"}`, MaxLimit))
	}
	schema := `{"type":"object","properties":{` + strings.Join(properties, ",") + "}"
	if required != nil {
		schema += `,"required":[` + strings.Join(required, ",") + "]"
	}
	return json.RawMessage(schema + "}")
}

func isRare(filter string) bool {
	return strings.HasSuffix(filter, "_count") || strings.HasSuffix(filter, "_by_request") || slices.Contains([]string{
		"contact_group", "owner_group", "tenant_group", "cluster_group", "latitude", "longitude", "vc_priority", "config_template_id",
		"console_ports", "console_server_ports", "device_bays", "module_bays", "pass_through_ports", "power_outlets", "power_ports",
		"virtual_chassis_member_or_master", "vlan_translation_policy", "virtual_circuit_termination_id", "vdc_identifier",
		"rf_channel_frequency", "rf_channel_width", "cable_connector", "cable_end",
	}, filter)
}

func paramSchema(p *netbox.Param) string {
	kind := `"` + p.Type + `"`
	switch {
	case p.Type != "integer" && p.Type != "number" && p.Type != "boolean" && p.Type != "string":
		return "{}"
	case p.Multi && p.Type == "string" && strings.HasSuffix(p.Name, "_id"):
		kind = `["integer","array"]` // the schema has the ids of trees as strings
	case p.Multi:
		kind = "[" + kind + `,"array"]`
	}
	schema := `{"type":` + kind
	switch {
	case len(p.Choices) > 0:
		// Not an enum: an operator can add choices that a cached schema lacks.
		schema += `,"description":` + quote(some(p.Choices, 8, "|"))
	case p.Format == "date" || p.Format == "date-time":
		schema += `,"format":"` + p.Format + `"`
	}
	return schema + "}"
}

func quote(text string) string {
	data, _ := json.Marshal(text) // a string always can be
	return string(data)
}

// some joins up to most words, and marks that there are more.
func some(words []string, most int, separator string) string {
	if len(words) <= most {
		return strings.Join(words, separator)
	}
	return strings.Join(words[:most], separator) + separator + "…"
}
