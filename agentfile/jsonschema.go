package agentfile

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/ferrule/ferrule/internal/suggest"
)

// retypeSchema gives the values in a JSON Schema the types that their keywords
// call for, however YAML spells them: a limit of "10" is a number, and in a
// choice of [yes, no] both are words.
func retypeSchema(n *node) {
	for _, it := range n.items {
		switch it.key {
		case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength",
			"minItems", "maxItems", "minProperties", "maxProperties", "uniqueItems", "additionalProperties":
			it.quoted = false
		case "description", "title", "pattern":
			it.quoted = true
		case "required":
			it.quoted = false
			for _, name := range it.elements() {
				name.quoted = true
			}
		case "enum", "const", "default":
			for _, value := range append([]*node{it}, it.elements()...) {
				retypeValue(value, n.textOf("type"))
			}
		}
		retypeSchema(it)
	}
}

func retypeValue(n *node, schemaType string) {
	switch schemaType {
	case "string":
		n.quoted = true
	case "integer", "number", "boolean":
		n.quoted = false
	default:
		if truth, ok := parseBool(n.text); ok && !strings.EqualFold(n.text, fmt.Sprint(truth)) {
			n.quoted = true
		}
	}
}

// checkSchema reports what is wrong with a JSON Schema.
func checkSchema(raw json.RawMessage) error {
	var schema jsonschema.Schema
	if !strings.HasPrefix(strings.TrimSpace(string(raw)), "{") {
		return fmt.Errorf("it must hold keys such as type and properties, not %.40s", raw)
	}
	if err := json.Unmarshal(raw, &schema); err != nil {
		return err
	}
	if _, err := schema.Resolve(nil); err != nil {
		return err
	}
	return checkTypes(&schema)
}

// checkTypes finds a misspelt type, which no value could satisfy.
func checkTypes(s *jsonschema.Schema) error {
	if s == nil {
		return nil
	}
	types := []string{"string", "number", "integer", "boolean", "object", "array", "null"}
	for _, name := range append([]string{s.Type}, s.Types...) {
		if near := suggest.Nearest(name, types); name != "" && near != name {
			return fmt.Errorf("the type %q is not one of %s", name, strings.Join(types, ", "))
		}
	}
	parts := append(append(append([]*jsonschema.Schema{s.Items, s.AdditionalProperties}, s.AnyOf...), s.OneOf...), s.AllOf...)
	for _, named := range []map[string]*jsonschema.Schema{s.Properties, s.Defs, s.Definitions} {
		for _, part := range named {
			parts = append(parts, part)
		}
	}
	for _, part := range parts {
		if err := checkTypes(part); err != nil {
			return err
		}
	}
	return nil
}
