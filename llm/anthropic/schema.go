package anthropic

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// enforceable reduces a JSON Schema to what structured outputs accept. Bounds
// move into descriptions, where the model still reads them. It returns nil for
// a schema that cannot be reduced without forbidding valid answers (recursion,
// maps, values of any type, a root that is no object): the caller's own
// validation covers those.
func enforceable(format json.RawMessage) (any, error) {
	var root map[string]any
	if err := json.Unmarshal(format, &root); err != nil {
		return nil, fmt.Errorf("response schema: %w", err)
	}
	if schema, ok := reduce(root, root, nil); ok && schema["type"] == "object" {
		return schema, nil
	}
	return nil, nil
}

// reduce inlines references as it goes; open lists those being expanded.
func reduce(root map[string]any, node any, open []string) (map[string]any, bool) {
	schema, ok := node.(map[string]any)
	if !ok {
		return nil, false
	}
	if ref, ok := schema["$ref"].(string); ok {
		if slices.Contains(open, ref) || len(open) > 8 {
			return nil, false
		}
		return reduce(root, resolve(root, ref), append(open, ref))
	}

	out := map[string]any{}
	var notes []string
	for _, key := range slices.Sorted(maps.Keys(schema)) {
		switch value := schema[key]; key {
		case "type", "required", "enum", "const", "title":
			out[key] = value
		case "description":
			notes = slices.Insert(notes, 0, fmt.Sprint(value))
		case "$schema", "$id", "$defs", "definitions", "$comment":
		case "additionalProperties":
			if value != false {
				return nil, false
			}
		case "items":
			if out[key], ok = reduce(root, value, open); !ok {
				return nil, false
			}
		case "properties":
			properties, _ := value.(map[string]any)
			reduced := map[string]any{}
			for name, property := range properties {
				if reduced[name], ok = reduce(root, property, open); !ok {
					return nil, false
				}
			}
			out[key], out["additionalProperties"] = reduced, false
		case "anyOf", "oneOf":
			choices, _ := value.([]any)
			reduced := make([]any, len(choices))
			for i, choice := range choices {
				if reduced[i], ok = reduce(root, choice, open); !ok {
					return nil, false
				}
			}
			out["anyOf"] = reduced
		case "allOf", "patternProperties", "prefixItems":
			return nil, false
		default:
			text, _ := json.Marshal(value) // it came from JSON
			notes = append(notes, key+": "+string(text))
		}
	}
	if len(notes) > 0 {
		out["description"] = strings.Join(notes, "; ")
	}
	anyValue := out["type"] == nil && out["enum"] == nil && out["const"] == nil && out["anyOf"] == nil
	anyObject := out["properties"] == nil && strings.Contains(fmt.Sprint(out["type"]), "object")
	return out, !anyValue && !anyObject
}

// resolve follows a local reference such as "#/$defs/site", or returns nil.
func resolve(root map[string]any, ref string) any {
	var node any = root
	for _, step := range strings.Split(ref, "/")[1:] {
		parent, _ := node.(map[string]any)
		node = parent[step]
	}
	return node
}
