package agentfile

import (
	"bytes"
	"encoding"
	"encoding/json"
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
)

var update = flag.Bool("update", false, "rewrite agent.schema.json")

func TestSchemaMatchesTypes(t *testing.T) {
	g := &schemaWriter{defs: object{}, comments: fieldComments(t)}
	root := g.object(reflect.TypeFor[File]())
	root["$schema"], root["title"], root["$defs"] = "https://json-schema.org/draft/2020-12/schema", "Ferrule agent", g.defs
	g.defs["variable"] = object{"type": "string", "pattern": `\$\{`}
	want, err := json.MarshalIndent(root, "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	if want = append(want, '\n'); *update {
		if err := os.WriteFile("agent.schema.json", want, 0o600); err != nil {
			t.Fatal(err)
		}
	} else if !bytes.Equal(Schema(), want) {
		t.Error("agent.schema.json is out of date; run: go test ./agentfile -run SchemaMatches -update")
	}
}

func TestSchemaJudgesFiles(t *testing.T) {
	var s jsonschema.Schema
	if err := json.Unmarshal(Schema(), &s); err != nil {
		t.Fatal(err)
	}
	resolved, err := s.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	validate := func(text string) error {
		n, err := parseYAML("agent.yaml", text, newReport(""))
		if err != nil {
			t.Fatal(err)
		}
		var value any
		if err := json.Unmarshal(n.appendJSON(nil, asWritten), &value); err != nil {
			t.Fatal(err)
		}
		return resolved.Validate(value)
	}
	full, err := os.ReadFile("testdata/full/agent.yaml")
	if err != nil {
		t.Fatal(err)
	}
	if err := validate(string(full)); err != nil {
		t.Error(err)
	}
	for _, bad := range []string{
		"colour: red", "claude: {max_turns: 0}", "claude: {effort: huge}",
		"tools: [{name: a, type: function}]", "tools: [{name: a, type: netbox, source: x}]",
	} {
		if validate(minimal+bad) == nil {
			t.Errorf("the schema accepts %s", bad)
		}
	}
}

type object = map[string]any

type schemaWriter struct {
	defs     object
	comments map[string]string // by Type.Field
}

func fieldComments(t *testing.T) map[string]string {
	comments := map[string]string{}
	paths, _ := filepath.Glob("*.go")
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		for n := range ast.Preorder(file) {
			spec, ok := n.(*ast.TypeSpec)
			if !ok {
				continue
			}
			if fields, ok := spec.Type.(*ast.StructType); ok {
				for _, field := range fields.Fields.List {
					for _, name := range field.Names {
						comments[spec.Name.Name+"."+name.Name] = strings.Join(strings.Fields(field.Doc.Text()), " ")
					}
				}
			}
		}
	}
	return comments
}

func (g *schemaWriter) object(t reflect.Type) object {
	s := object{"type": "object", "patternProperties": object{"^x-": true}, "unevaluatedProperties": false}
	g.addKeys(s, t)
	return s
}

func (g *schemaWriter) addKeys(s object, t reflect.Type) {
	appendTo := func(name string, value any) {
		list, _ := s[name].([]any)
		s[name] = append(list, value)
	}
	if s["properties"] == nil {
		s["properties"] = object{}
	}
	for _, k := range keysOf(t) {
		switch {
		case k.rest():
			delete(s, "unevaluatedProperties")
		case k.inline() && k.Type.Kind() == reflect.Struct:
			g.addKeys(s, k.Type)
		case k.inline():
			then := object{}
			g.addKeys(then, k.Type.Elem())
			appendTo("allOf", object{"if": object{"properties": object{"type": object{"enum": k.list("when")}}}, "then": then})
		default:
			property := g.value(k.Type, k)
			if text := g.comments[t.Name()+"."+k.Name]; text != "" {
				property["description"] = strings.Replace(text, k.Name, k.name, 1)
			} else if k.is("inert") {
				property["description"] = "Accepted from HoloDeck files, and has no effect."
			}
			if text, ok := k.Tag.Lookup("default"); ok && k.Type.Kind() == reflect.String {
				property["default"] = text
			} else if ok {
				property["default"] = json.RawMessage(text)
			}
			s["properties"].(object)[k.name] = property
			if k.is("required") && t != reflect.TypeFor[Model]() { // config.yaml may fill a model in
				appendTo("required", k.name)
			}
		}
	}
}

func (g *schemaWriter) value(t reflect.Type, k key) object {
	either := func(a, b object) object { return object{"anyOf": []any{a, b}} }
	variable := object{"$ref": "#/$defs/variable"}
	switch {
	case t == reflect.TypeFor[json.RawMessage]():
		return object{"type": []string{"object", "string"}}
	case reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return object{"type": "string"}
	}
	switch t.Kind() {
	case reflect.Interface:
		return object{}
	case reflect.Pointer:
		return g.value(t.Elem(), k)
	case reflect.Map:
		return object{"type": "object", "additionalProperties": g.value(t.Elem(), k)}
	case reflect.Slice:
		s := object{"type": "array", "items": g.value(t.Elem(), k)}
		if t.Elem().Kind() == reflect.String {
			return either(s, g.value(t.Elem(), k))
		}
		return s
	case reflect.Struct:
		s := g.object(t)
		for _, k := range keysOf(t) {
			if k.is("short") {
				s = either(s, g.value(k.Type, k))
			}
		}
		if t.Name() == "" {
			return s
		}
		g.defs[t.Name()] = s
		return object{"$ref": "#/$defs/" + t.Name()}
	case reflect.Bool:
		return either(object{"type": "boolean"}, variable)
	case reflect.String:
		if choices := k.list("enum"); len(choices) > 0 {
			return either(object{"enum": choices}, variable)
		}
		return object{"type": []string{"string", "number"}}
	}
	s := object{"type": map[reflect.Kind]string{reflect.Int: "integer", reflect.Float64: "number"}[t.Kind()]}
	low, high := k.bounds()
	for name, bound := range map[string]string{"minimum": low, "maximum": high} {
		if bound != "" {
			s[name] = json.Number(bound)
		}
	}
	if k.is("positive") {
		s["exclusiveMinimum"] = 0
	}
	return either(s, variable)
}
