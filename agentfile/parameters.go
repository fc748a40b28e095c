package agentfile

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// A parameter is one argument of a function, command or prompt tool.
type parameter struct {
	Name     string
	Schema   json.RawMessage
	Optional bool
	Default  json.RawMessage
}

type parameters []parameter

// parameters reads an entry's parameters key. Each is a JSON Schema or the name
// of a type, and is required unless it has a default or says "required: false".
func (s *Setup) parameters(raw json.RawMessage) parameters {
	all := gjson.ParseBytes(raw)
	if raw != nil && !all.IsObject() {
		s.Errorf("parameters", "must give each argument as NAME: {type: string, description: ...}")
		return nil
	}
	// People who know JSON Schema write the whole object's.
	whole := all.Get("type").Str == "object" && all.Get("properties").IsObject()
	required := all.Get("required")
	if whole {
		all = all.Get("properties")
	}
	var params parameters
	for name, value := range all.ForEach {
		p := parameter{Name: name.Str, Schema: json.RawMessage(value.Raw)}
		if value.Type == gjson.String {
			p.Schema = json.RawMessage(`{"type":` + value.Raw + `}`)
		}
		if flag := value.Get("required"); flag.IsBool() {
			p.Optional = !flag.Bool()
			p.Schema, _ = sjson.DeleteBytes(p.Schema, "required") // the path is well formed
		} else if whole {
			p.Optional = !strings.Contains(required.Raw, name.Raw)
		}
		if fallback := value.Get("default"); fallback.Exists() {
			p.Optional, p.Default = true, json.RawMessage(fallback.Raw)
		}
		if err := checkSchema(p.Schema); err != nil {
			s.Errorf("parameters."+p.Name, "is not a valid JSON Schema: %v", err)
		}
		params = append(params, p)
	}
	return params
}

func (ps parameters) names() []string {
	names := make([]string, len(ps))
	for i, p := range ps {
		names[i] = p.Name
	}
	return names
}

// schema returns the tool's schema, with the arguments in the file's order.
func (ps parameters) schema(open bool) json.RawMessage {
	var properties, required []string
	for _, p := range ps {
		name := string(appendString(nil, p.Name))
		properties = append(properties, name+":"+string(p.Schema))
		if !p.Optional {
			required = append(required, name)
		}
	}
	return fmt.Appendf(nil, `{"type":"object","properties":{%s},"required":[%s],"additionalProperties":%t}`,
		strings.Join(properties, ","), strings.Join(required, ","), open)
}

// values returns a call's arguments, with defaults for those left out.
func (ps parameters) values(input json.RawMessage) map[string]json.RawMessage {
	values := map[string]json.RawMessage{}
	for _, p := range ps {
		if p.Default != nil {
			values[p.Name] = p.Default
		}
	}
	_ = json.Unmarshal(input, &values) // it has passed the schema
	return values
}
