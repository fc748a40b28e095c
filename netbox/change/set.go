package change

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"

	"github.com/ferrule/ferrule/internal/suggest"
)

// setVersion is the newest format of change set that [Parse] reads.
const setVersion = 1

// A Set is a change as a person or a model writes it.
type Set struct {
	Title string `json:"title" jsonschema:"What the change is for, in a few words"`
	Steps []Step `json:"steps"`
}

// A Step names a table in exactly one of Create, Update, Delete and Allocate.
//
// Wherever an object is meant, a string is its name, slug, address or prefix, a
// map lists fields that single it out, and "$x" is what an earlier step made As x.
type Step struct {
	Create   string `json:"create,omitempty"`
	Update   string `json:"update,omitempty"`
	Delete   string `json:"delete,omitempty"`
	Allocate string `json:"allocate,omitempty" jsonschema:"ip_addresses, prefixes or vlans"`
	As       string `json:"as,omitempty"`

	// An update or delete takes its objects from one of these.
	Target any     `json:"target,omitempty" jsonschema:"An object, or a list of them"`
	IDs    []int64 `json:"ids,omitempty"`
	SQL    string  `json:"sql,omitempty" jsonschema:"SELECT id FROM the step's table"`

	From   any `json:"from,omitempty" jsonschema:"The prefix or VLAN group to allocate in"`
	Length int `json:"length,omitempty" jsonschema:"Of the prefix to allocate"`

	Set    map[string]any `json:"set,omitempty"`
	Add    map[string]any `json:"add,omitempty" jsonschema:"Items to add to lists such as tags"`
	Remove map[string]any `json:"remove,omitempty"`

	line int // in the file, if any
}

var stepKeys = []string{"create", "update", "delete", "allocate", "as", "target", "ids", "sql", "from", "length", "set", "add", "remove"}

// ErrInvalid matches the errors that a different [Set] would cure.
var ErrInvalid = errors.New("the change set is not valid")

type invalidError struct{ error }

func (invalidError) Is(target error) bool { return target == ErrInvalid }

func invalidf(format string, args ...any) error { return invalidError{fmt.Errorf(format, args...)} }

// Parse reads a set from YAML or JSON. It refuses keys that it does not know.
func Parse(text string) (*Set, error) {
	file, err := parser.ParseBytes([]byte(text), 0)
	if err != nil {
		return nil, invalidf("%s", yaml.FormatError(err, false, false)) // an excerpt could hold a secret
	}
	docs := slices.DeleteFunc(file.Docs, func(d *ast.DocumentNode) bool { return d.Body == nil })
	if len(docs) != 1 {
		return nil, invalidf("a change set is one YAML document, and this has %d", len(docs))
	}
	root, ok := docs[0].Body.(*ast.MappingNode)
	if !ok {
		return nil, invalidf("a change set is a map with title and steps")
	}
	set := new(Set)
	var steps ast.Node
	for _, entry := range root.Values {
		switch key, text := scalarText(entry.Key), scalarText(entry.Value); key {
		case "version":
			if text != fmt.Sprint(setVersion) {
				return nil, invalidf("the change set has version %s, and this Ferrule reads version %d: upgrade to apply it", text, setVersion)
			}
		case "title":
			set.Title = strings.TrimSpace(text)
		case "steps":
			steps = entry.Value
		default:
			return nil, invalidf("line %d: unknown key %q: use title and steps", lineOf(entry.Key), key)
		}
	}
	list, ok := steps.(*ast.SequenceNode)
	if !ok {
		return nil, invalidf("a change set needs a list of steps")
	}
	for _, node := range list.Values {
		step, err := parseStep(node)
		if err != nil {
			return nil, invalidf("line %d: %w", lineOf(node), err)
		}
		set.Steps = append(set.Steps, step)
	}
	return set, nil
}

func parseStep(node ast.Node) (Step, error) {
	step := Step{line: lineOf(node)}
	v, err := plain(node)
	if err != nil {
		return step, err
	}
	keys, ok := v.(map[string]any)
	if !ok {
		return step, errors.New("a step is a map, such as {update: devices, target: NAME, set: {status: active}}")
	}
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		if !slices.Contains(stepKeys, key) {
			return step, fmt.Errorf("unknown key %q%s", key, suggest.Hint(key, stepKeys))
		}
	}
	err = recode(keys, &step)
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return step, fmt.Errorf("%s cannot be a YAML %s", e.Field, e.Value)
	}
	return step, err
}

// plain turns YAML into JSON values. Numbers keep their spelling, because
// 007 and 1.10 are also serials and versions.
func plain(node ast.Node) (_ any, err error) {
	switch n := node.(type) {
	case *ast.MappingNode:
		out := map[string]any{}
		for _, entry := range n.Values {
			if out[scalarText(entry.Key)], err = plain(entry.Value); err != nil {
				return nil, err
			}
		}
		return out, nil
	case *ast.SequenceNode:
		out := make([]any, len(n.Values))
		for i, item := range n.Values {
			if out[i], err = plain(item); err != nil {
				return nil, err
			}
		}
		return out, nil
	case *ast.NullNode:
		return nil, nil
	case *ast.BoolNode:
		return n.Value, nil
	case *ast.IntegerNode, *ast.FloatNode:
		if text := scalarText(n); json.Valid([]byte(text)) {
			return json.Number(text), nil
		}
		return scalarText(n), nil
	case *ast.StringNode, *ast.LiteralNode, *ast.InfinityNode, *ast.NanNode:
		return scalarText(n), nil
	}
	return nil, errors.New("anchors, aliases and tags are not supported: write the value out, in quotes if it starts with &, ! or *")
}

func scalarText(node ast.Node) string {
	if literal, ok := node.(*ast.LiteralNode); ok {
		return literal.Value.Value
	}
	return node.GetToken().Value
}

func lineOf(node ast.Node) int { return node.GetToken().Position.Line }

// recode copies a value through JSON, which makes every number a [json.Number].
func recode(from, to any) error {
	data, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return decode(data, to)
}

func decode(data []byte, to any) error {
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	return dec.Decode(to)
}
