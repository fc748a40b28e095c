package netbox

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// ParseSchema distils NetBox's OpenAPI document into a catalog that has no
// version or custom fields, and still lists the fields that hold secrets.
// [Client.Catalog] is the usual way to get a catalog.
func ParseSchema(document []byte) (*Catalog, error) {
	var doc openAPI
	if err := json.Unmarshal(document, &doc); err != nil {
		return nil, fmt.Errorf("read NetBox's schema: %w", err)
	}
	d := &distiller{schemas: doc.Components.Schemas, paths: map[string]pathItem{}, models: map[string]*Table{}, enums: map[string][]string{}}
	for full, item := range doc.Paths {
		// Whatever precedes /api/ is the server's base path.
		if _, path, ok := strings.Cut(full, "/api/"); ok && path != "schema/" && !strings.HasPrefix(path, tokensPath) {
			d.paths[path] = item
		}
	}
	paths := slices.Sorted(maps.Keys(d.paths))
	cat := new(Catalog)
	for _, path := range paths {
		if t := d.table(path); t != nil {
			cat.Tables = append(cat.Tables, t)
		}
	}
	if len(cat.Tables) == 0 {
		return nil, errors.New("read NetBox's schema: it lists no object types")
	}
	nameTables(cat.Tables)
	d.collectEnums()
	for _, t := range cat.Tables {
		t.Filters = d.params(d.paths[t.Path].Get)
		d.addColumns(t)
		d.addInputs(t)
	}
	for _, path := range paths {
		if get := d.paths[path].Get; get != nil {
			cat.Operations = append(cat.Operations, d.operation(cat, path, get))
		}
	}
	slices.SortFunc(cat.Tables, func(a, b *Table) int { return cmp.Compare(a.Name, b.Name) })
	return cat, nil
}

type distiller struct {
	schemas map[string]*schema
	paths   map[string]pathItem
	models  map[string]*Table   // by serializer name, such as "IPAddress"
	enums   map[string][]string // by x-spec-enum-id
}

// rowComponent names the component of the objects that path lists, or is "".
func (d *distiller) rowComponent(path string) string {
	get := d.paths[path].Get
	if get == nil || strings.Contains(path, "{") {
		return ""
	}
	results := d.schemas[get.Responses["200"].json().component()].property("results")
	if results == nil || d.schemas[results.Items.component()].property("id") == nil {
		return ""
	}
	return results.Items.component()
}

func (d *distiller) table(path string) *Table {
	component := d.rowComponent(path)
	if component == "" {
		return nil
	}
	model := strings.TrimSuffix(component, "WithConfigContext")
	t := &Table{Path: path}
	t.ObjectType = t.App() + "." + strings.ToLower(model)
	if path == "core/object-changes/" {
		t.Page = "core/changelog/"
	} else if d.schemas[component].property("display_url") != nil {
		t.Page = path
	}
	if d.models[model] == nil || d.models[model].Plugin() {
		d.models[model] = t
	}
	return t
}

// nameTables gives a contested name to DCIM, or else to NetBox over a plugin,
// so that installing a plugin never renames a table.
func nameTables(tables []*Table) {
	rank := func(t *Table) int {
		switch {
		case t.Plugin():
			return 2
		case t.App() == "dcim":
			return 0
		}
		return 1
	}
	identifier := strings.NewReplacer("-", "_", "/", "_", ".", "_").Replace
	taken := map[string]bool{}
	for _, t := range slices.SortedStableFunc(slices.Values(tables), func(a, b *Table) int { return rank(a) - rank(b) }) {
		segments := strings.Split(strings.TrimSuffix(t.Path, "/"), "/")
		for i := len(segments) - 1; i >= 0 && (t.Name == "" || taken[t.Name]); i-- {
			t.Name = identifier(strings.Join(segments[i:], "_"))
		}
		taken[t.Name] = true
	}
}

// collectEnums finds the choices that filters refer to only by id.
func (d *distiller) collectEnums() {
	for _, name := range slices.Sorted(maps.Keys(d.schemas)) {
		if d.schemas[name] == nil {
			continue
		}
		for _, p := range d.schemas[name].Properties {
			if s := cmp.Or(p.property("value"), p.Items, p.schema); s.EnumID != "" && len(s.Enum) > 0 {
				d.enums[s.EnumID] = s.choices()
			}
		}
	}
}

// target returns the table that a nested serializer such as BriefSite shows.
func (d *distiller) target(component string) string {
	component = strings.TrimSuffix(strings.TrimSuffix(component, "Request"), "Serializer_")
	for i := range component {
		if t := d.models[component[i:]]; t != nil {
			return t.Name
		}
	}
	return ""
}

// describe works out the kind, target and choices of a field.
func (d *distiller) describe(s *schema) (kind Kind, ref string, choices []string) {
	if component := s.component(); component != "" {
		if ref = d.target(component); ref != "" || d.schemas[component].property("id") != nil {
			return KindRef, ref, nil
		}
		return KindJSON, "", nil
	}
	if value := s.property("value"); value != nil {
		s = value
	} else if len(s.OneOf) > 0 && s.OneOf[0] != nil {
		s = s.OneOf[0] // text that either fits a pattern or is blank
	}
	switch s.Type {
	case "array":
		if s.Items != nil {
			ref, choices = d.target(s.Items.component()), s.Items.choices()
		}
		return KindList, ref, choices
	case "integer":
		kind = KindInteger
	case "number":
		kind = KindReal
	case "boolean":
		kind = KindBoolean
	case "string":
		kind = cmp.Or(map[string]Kind{"date": KindDate, "date-time": KindTime}[s.Format], KindText)
	default:
		kind = KindJSON
	}
	return kind, "", s.choices()
}

func (d *distiller) addColumns(t *Table) {
	row := d.schemas[d.rowComponent(t.Path)]
	paired := func(name string) bool { return row.property(name+"_type") != nil && row.property(name+"_id") != nil }
	t.Columns = []*Column{{Name: "id", Field: "id", Kind: KindInteger}}
	for _, p := range row.Properties {
		if p.name == "" || p.name == "url" || p.name == "display_url" {
			continue
		}
		if paired(p.name) || paired(p.name+"_object") {
			continue // the expanded copy of a generic reference, which is slow to read
		}
		c := &Column{Name: p.name, Field: p.name}
		c.Kind, c.Ref, c.Choices = d.describe(p.schema)
		if c.Kind == KindInteger && t.HasFilter(p.name+"_id") && row.property(p.name+"_id") == nil {
			c.Kind = KindRef // given as a bare id, such as a termination's cable
			irregular := map[string]string{"parent": t.Name, "created_by": "users", "policy": "vlan_translation_policies"}
			c.Ref = cmp.Or(irregular[p.name], d.target(strings.ToUpper(p.name[:1])+p.name[1:]))
		}
		if c.Kind == KindRef {
			c.Name += "_id"
		}
		// NetBox shows a blank choice as null, whatever the schema says.
		c.Nullable = p.Nullable || p.property("value") != nil
		if c.Choices == nil {
			c.Description = p.Description
		}
		if t.Column(c.Name) == nil {
			t.Columns = append(t.Columns, c)
		}
	}
}

func (d *distiller) addInputs(t *Table) {
	list, detail := d.paths[t.Path], d.paths[t.Path+"{id}/"]
	if list.Post != nil {
		t.Methods = append(t.Methods, http.MethodPost)
	}
	if detail.Patch != nil {
		t.Methods = append(t.Methods, http.MethodPatch)
	}
	if detail.Delete != nil {
		t.Methods = append(t.Methods, http.MethodDelete)
	}
	write := cmp.Or(list.Post, detail.Patch)
	if write == nil {
		return
	}
	body := d.schemas[write.RequestBody.json().component()]
	if body == nil {
		return
	}
	for _, p := range body.Properties {
		in := Input{Name: p.name, Required: slices.Contains(body.Required, p.name), Nullable: p.Nullable, MaxLength: p.MaxLength}
		in.Kind, in.Ref, in.Choices = d.describe(p.schema)
		// Some references are written as bare ids; the column knows better.
		if c := cmp.Or(t.Column(p.name), t.Column(p.name+"_id")); c != nil && c.Field == p.name && c.Ref != "" {
			in.Kind, in.Ref = c.Kind, c.Ref
		}
		if !p.ReadOnly {
			t.Inputs = append(t.Inputs, in)
		}
	}
}

// params folds lookups into the parameter that they vary.
func (d *distiller) params(op *operation) []Param {
	named := map[string]bool{}
	for _, p := range op.Parameters {
		named[p.Name] = true
	}
	var params []Param
	lookups := map[string][]string{}
	for _, p := range op.Parameters {
		if base, lookup, ok := strings.Cut(p.Name, "__"); ok && named[base] {
			lookups[base] = append(lookups[base], lookup)
			continue
		}
		s := cmp.Or(p.Schema, new(schema))
		param := Param{Name: p.Name, Required: p.Required, InPath: p.In == "path", Multi: s.Items != nil}
		s = cmp.Or(s.Items, s)
		param.Type, param.Format, param.Choices = cmp.Or(s.Type, "string"), s.Format, s.choices()
		if param.Choices == nil {
			param.Choices = d.enums[s.EnumID]
		}
		if param.Choices == nil {
			param.Description = p.Description // otherwise it only repeats the choices
		}
		params = append(params, param)
	}
	for i := range params {
		params[i].Lookups = lookups[params[i].Name]
	}
	return params
}

func (d *distiller) operation(cat *Catalog, path string, get *operation) *Operation {
	op := &Operation{ID: get.OperationID, Path: path, Description: strings.TrimSpace(get.Description)}
	for _, t := range cat.Tables {
		if strings.HasPrefix(path, t.Path) {
			op.Table = t.Name
		}
		if path == t.Path {
			return op
		}
	}
	op.Params = d.params(get)
	return op
}
