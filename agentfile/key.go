package agentfile

import (
	"reflect"
	"slices"
	"strings"
	"sync"
)

// A key is a struct field that the file can set. The package comment lists its tags.
type key struct {
	reflect.StructField
	name   string
	traits []string
}

var keysByType sync.Map

// keysOf returns the fields of a struct that have a yaml tag. Inline ones have no name.
func keysOf(t reflect.Type) []key {
	if keys, ok := keysByType.Load(t); ok {
		return keys.([]key)
	}
	var keys []key
	for field := range t.Fields() {
		if tag, ok := field.Tag.Lookup("yaml"); ok {
			name, _, _ := strings.Cut(tag, ",")
			keys = append(keys, key{field, name, strings.Split(field.Tag.Get("is"), ",")})
		}
	}
	keysByType.Store(t, keys)
	return keys
}

func (k key) list(tag string) []string {
	return strings.FieldsFunc(k.Tag.Get(tag), func(r rune) bool { return r == ',' })
}

func (k key) is(trait string) bool { return slices.Contains(k.traits, trait) }
func (k key) inline() bool         { return k.Tag.Get("yaml") == ",inline" }
func (k key) rest() bool           { return k.Tag.Get("yaml") == ",rest" }

func (k key) bounds() (low, high string) {
	low, high, _ = strings.Cut(k.Tag.Get("range"), "..")
	return low, high
}
