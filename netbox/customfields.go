package netbox

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

type customField struct {
	Name, Label, Description string
	Type                     struct{ Value string }
	FilterLogic              struct{ Value string } `json:"filter_logic"`
	ObjectTypes              []string               `json:"object_types"`
	RelatedObjectType        string                 `json:"related_object_type"`
	ChoiceSet                *choiceSet             `json:"choice_set"`
}

type choiceSet struct {
	ID           int64
	BaseChoices  any     `json:"base_choices"`
	ExtraChoices [][]any `json:"extra_choices"` // value and label
}

func (c *Client) customFields(ctx context.Context) ([]customField, error) {
	fields, err := readAll[customField](ctx, c, "extras/custom-fields/",
		"id,name,label,description,type,filter_logic,object_types,related_object_type,choice_set")
	if err != nil || !slices.ContainsFunc(fields, func(f customField) bool { return f.ChoiceSet != nil }) {
		return fields, err
	}
	sets, err := readAll[choiceSet](ctx, c, "extras/custom-field-choice-sets/", "id,base_choices,extra_choices")
	if err != nil && !Forbidden(err) {
		return nil, err
	}
	for _, f := range fields {
		for _, set := range sets {
			if f.ChoiceSet != nil && f.ChoiceSet.ID == set.ID {
				*f.ChoiceSet = set
			}
		}
	}
	return fields, nil
}

// readAll reads a short list before there is a catalog.
func readAll[T any](ctx context.Context, c *Client, path, fields string) ([]T, error) {
	objects, err := c.All(ctx, &Table{Path: path}, url.Values{"fields": {fields}})
	if err != nil {
		return nil, err
	}
	var out []T
	data, err := json.Marshal(objects)
	if err == nil {
		err = json.Unmarshal(data, &out)
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	return out, nil
}

// withCustomFields returns t with a column for each of its custom fields in
// place of the one JSON column.
func withCustomFields(cat *Catalog, t *Table, fields []customField) *Table {
	if t.Column("custom_fields") == nil {
		return t
	}
	out := *t
	out.Columns = slices.DeleteFunc(slices.Clone(t.Columns), func(c *Column) bool { return c.Name == "custom_fields" })
	out.Filters = slices.Clip(t.Filters)
	for _, f := range fields {
		if !slices.ContainsFunc(f.ObjectTypes, func(name string) bool { return cat.holds(t, name) }) {
			continue
		}
		c := f.column(cat)
		if out.Column(c.Name) != nil {
			continue // SQL names ignore case
		}
		out.Columns = append(out.Columns, c)
		if f.FilterLogic.Value != "disabled" && c.Kind != KindJSON {
			out.Filters = append(out.Filters, f.filter(c))
		}
	}
	return &out
}

// holds reports whether t holds objects of the named type. The schema does not
// give a plugin's label, so its models go by name.
func (c *Catalog) holds(t *Table, objectType string) bool {
	if !t.Plugin() {
		return t.ObjectType == objectType
	}
	app, model, _ := strings.Cut(objectType, ".")
	return strings.HasSuffix(t.ObjectType, "."+model) &&
		!slices.ContainsFunc(c.Tables, func(core *Table) bool { return !core.Plugin() && core.App() == app })
}

func (f *customField) column(cat *Catalog) *Column {
	c := &Column{Name: "cf_" + f.Name, Field: f.Name, Custom: true, Nullable: true, Description: cmp.Or(f.Description, f.Label)}
	c.Kind = cmp.Or(map[string]Kind{
		"integer": KindInteger, "decimal": KindReal, "boolean": KindBoolean, "date": KindDate, "datetime": KindTime,
		"json": KindJSON, "object": KindRef, "multiselect": KindList, "multiobject": KindList,
	}[f.Type.Value], KindText)
	if i := slices.IndexFunc(cat.Tables, func(t *Table) bool { return cat.holds(t, f.RelatedObjectType) }); i >= 0 {
		c.Ref = cat.Tables[i].Name
	}
	if f.ChoiceSet != nil && f.ChoiceSet.BaseChoices == nil {
		for _, choice := range f.ChoiceSet.ExtraChoices {
			if len(choice) > 0 {
				c.Choices = append(c.Choices, fmt.Sprint(choice[0]))
			}
		}
	}
	return c
}

func (f *customField) filter(c *Column) Param {
	p := Param{Name: c.Name, Type: "string", Multi: true, Choices: c.Choices, Description: c.Description, Lookups: []string{"empty"}}
	ordered := []string{"empty", "n", "gt", "gte", "lt", "lte"}
	switch c.Kind {
	case KindBoolean:
		p.Type, p.Multi, p.Lookups = "boolean", false, nil
	case KindInteger, KindRef:
		p.Type, p.Lookups = "integer", ordered
	case KindReal:
		p.Type, p.Lookups = "number", ordered
	case KindDate:
		p.Format, p.Lookups = "date", ordered
	case KindTime:
		p.Format, p.Lookups = "date-time", ordered
	case KindText:
		p.Lookups = []string{"empty", "n", "ic", "nic", "ie", "nie", "isw", "nisw", "iew", "niew"}
		if f.FilterLogic.Value == "loose" && f.Type.Value != "select" {
			p.Lookups = nil // a loose filter matches any part of the text, and takes no lookup
		}
	default:
		p.Lookups = nil
	}
	return p
}
