package netbox

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path"
)

// openAPI is the part of an OpenAPI 3 document that the catalog needs.
type openAPI struct {
	Paths      map[string]pathItem
	Components struct{ Schemas map[string]*schema }
}

type pathItem struct{ Get, Post, Patch, Delete *operation }

type operation struct {
	OperationID string
	Description string
	Parameters  []struct {
		Name, In, Description string
		Required              bool
		Schema                *schema
	}
	RequestBody content
	Responses   map[string]content
}

type content struct {
	Content map[string]struct{ Schema *schema }
}

func (c content) json() *schema { return c.Content["application/json"].Schema }

type schema struct {
	Ref                       string `json:"$ref"`
	Type, Format, Description string
	Nullable, ReadOnly        bool
	MaxLength                 int
	Enum                      []json.RawMessage
	EnumID                    string `json:"x-spec-enum-id"`
	Items                     *schema
	AllOf, OneOf              []*schema
	Properties                properties
	Required                  []string
}

type property struct {
	name string
	*schema
}

// properties keeps the document's order, which is the order of the columns.
type properties []property

func (p *properties) UnmarshalJSON(data []byte) error {
	dec := json.NewDecoder(bytes.NewReader(data))
	if _, err := dec.Token(); err != nil {
		return err
	}
	for dec.More() {
		name, err := dec.Token()
		if err != nil {
			return err
		}
		s := new(schema)
		if err := dec.Decode(s); err != nil {
			return err
		}
		*p = append(*p, property{fmt.Sprint(name), s})
	}
	return nil
}

func (s *schema) property(name string) *schema {
	if s != nil {
		for _, p := range s.Properties {
			if p.name == name {
				return p.schema
			}
		}
	}
	return nil
}

// component returns the name of the component that s stands for, or "".
func (s *schema) component() string {
	if s == nil {
		return ""
	}
	if s.Ref != "" {
		return path.Base(s.Ref)
	}
	for _, alternatives := range [][]*schema{s.AllOf, s.OneOf} {
		for _, alternative := range alternatives {
			if name := alternative.component(); name != "" {
				return name
			}
		}
	}
	return ""
}

// choices returns the values of an enum other than blank and null.
func (s *schema) choices() []string {
	var out []string
	for _, raw := range s.Enum {
		var text string
		if json.Unmarshal(raw, &text) != nil {
			text = string(raw)
		}
		if text != "" {
			out = append(out, text)
		}
	}
	return out
}
