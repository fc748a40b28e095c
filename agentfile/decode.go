package agentfile

import (
	"cmp"
	"encoding"
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/ferrule/ferrule/internal/childenv"
	"github.com/ferrule/ferrule/internal/suggest"
)

// A decoder fills the Go types from nodes. Unlike a YAML library's, it goes on
// after a mistake, and records where each field was written.
type decoder struct {
	*report
	file    *File
	env     func(string) (string, bool)
	offline bool
	keyless bool
	inert   map[string]bool // the keys already warned about
}

func (d *decoder) decode(n *node, v reflect.Value, field string, k key) {
	d.positions[field] = n.position
	switch target := v.Addr().Interface().(type) {
	case *json.RawMessage:
		*target = d.json(n, field, k)
		return
	case *any:
		_ = json.Unmarshal(d.json(n, field, k), target) // it was just written as JSON
		return
	case encoding.TextUnmarshaler:
		if text, ok := d.scalar(n, field, k); ok {
			if err := target.UnmarshalText([]byte(text)); err != nil {
				d.errorf(field, "%v", err)
			}
		}
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		d.decode(n, v.Elem(), field, k)
	case reflect.Struct:
		d.decodeStruct(n, v, field)
	case reflect.Slice:
		d.decodeList(n, v, field, k)
	case reflect.Map:
		d.decodeMap(n, v, field, k)
	default:
		if text, ok := d.scalar(n, field, k); ok {
			d.decodeScalar(text, v, field, k)
		}
	}
}

func (d *decoder) decodeStruct(n *node, v reflect.Value, field string) {
	keys := keysOf(v.Type())
	if i := slices.IndexFunc(keys, func(k key) bool { return k.is("short") }); i >= 0 && n.kind == scalar {
		n = &node{position: n.position, kind: mapping, items: []*node{{position: n.position, kind: scalar, key: keys[i].name, text: n.text}}}
	}
	if n.kind != mapping && n.kind != null {
		var names []string
		for _, k := range keys {
			if k.name != "" && len(names) < 2 {
				names = append(names, k.name+":")
			}
		}
		d.errorf(field, "must hold keys on the lines below it, such as %s", strings.Join(names, " or "))
		return
	}

	var known []string
	var missing []key
	d.decodeKeys(n, v, field, &known, &missing)
	if slices.ContainsFunc(keys, key.rest) || slices.Contains(known, "type") && !d.usable(child(field, "type")) {
		known = nil // any key may be right
	}
	for _, value := range n.entries() {
		if known == nil || slices.Contains(known, value.key) || strings.HasPrefix(value.key, "x-") {
			continue
		}
		at := child(field, value.key)
		d.positions[at] = value.position
		near := suggest.Nearest(value.key, known)
		if field == "execution" && value.file != d.file.Path { // a slip in a shared file should not stop every agent
			d.warnf(at, "unknown key, which is ignored%s", suggest.Hint(value.key, known))
			continue
		}
		if near == "" {
			d.errorf(at, "unknown key; the keys here are %s", strings.Join(known, ", "))
			continue
		}
		d.errorf(at, "unknown key; did you mean %q?", near)
		if n.get(near) == nil {
			d.unusable[child(field, near)] = true
		}
	}
	for _, k := range missing {
		remedy := "add it"
		if choices := k.list("enum"); len(choices) > 0 {
			remedy = "set it to one of " + strings.Join(choices, ", ")
		}
		d.errorf(child(field, k.name), "is required; %s", remedy)
	}
}

// decodeKeys fills a struct, and those inline in it, from a mapping.
func (d *decoder) decodeKeys(n *node, v reflect.Value, field string, known *[]string, missing *[]key) {
	for _, k := range keysOf(v.Type()) {
		target := v.FieldByIndex(k.Index)
		switch {
		case k.rest():
			rest := slices.DeleteFunc(slices.Clone(n.entries()), func(value *node) bool { return slices.Contains(*known, value.key) })
			d.decodeMap(&node{kind: mapping, items: rest}, target, field, k)
		case k.inline() && k.Type.Kind() == reflect.Struct:
			d.decodeKeys(n, target, field, known, missing)
		case k.inline():
			if kind := v.FieldByName("Type").String(); slices.Contains(k.list("when"), kind) {
				target.Set(reflect.New(k.Type.Elem()))
				d.decodeKeys(n, target.Elem(), field, known, missing)
			} else if kind == "" {
				*known = append(*known, keyNames(k.Type.Elem())...)
			}
		default:
			*known = append(*known, k.name)
			value := n.get(k.name)
			if k.is("required") && (value == nil || value.kind == scalar && strings.TrimSpace(value.text) == "") {
				*missing = append(*missing, k)
				continue
			}
			d.decodeKey(value, target, child(field, k.name), k)
		}
	}
}

func keyNames(t reflect.Type) (names []string) {
	for _, k := range keysOf(t) {
		names = append(names, k.name)
	}
	return names
}

// decodeKey sets one field from its value or, if that is nil, its default.
func (d *decoder) decodeKey(n *node, v reflect.Value, field string, k key) {
	switch text, ok := k.Tag.Lookup("default"); {
	case ok && v.Kind() == reflect.Slice:
		v.SetBytes([]byte(text))
	case ok:
		d.decodeScalar(text, v, field, k)
	case n == nil && v.Kind() == reflect.Struct:
		d.decodeKeys(nil, v, field, new([]string), new([]key))
	}
	if n == nil {
		return
	}
	usual := v.Interface()
	d.decode(n, v, field, k)
	if k.is("inert") && !reflect.DeepEqual(usual, v.Interface()) && !d.inert[k.name] {
		d.inert[k.name] = true
		d.warnf(field, "has no effect in Ferrule; you can remove it")
	}
}

func (d *decoder) decodeList(n *node, v reflect.Value, field string, k key) {
	items := n.items
	if n.kind == scalar {
		items = []*node{n}
	} else if n.kind != list {
		d.errorf(field, `must be a list; start each entry with "- "`)
		return
	}
	items = slices.DeleteFunc(slices.Clone(items), func(it *node) bool { return it.kind == null })
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	for i, it := range items {
		d.decode(it, v.Index(i), item(field, i), k)
	}
}

func (d *decoder) decodeMap(n *node, v reflect.Value, field string, k key) {
	if n.kind != mapping {
		d.errorf(field, "must hold NAME: VALUE pairs on the lines below it")
		return
	}
	v.Set(reflect.MakeMap(v.Type()))
	for _, entry := range n.items {
		value := reflect.New(v.Type().Elem()).Elem()
		if entry.kind != null || value.Kind() == reflect.Struct {
			k.name = entry.key
			d.decode(entry, value, child(field, entry.key), k)
		}
		v.SetMapIndex(reflect.ValueOf(entry.key), value)
	}
}

func (d *decoder) decodeScalar(text string, v reflect.Value, field string, k key) {
	switch v.Kind() {
	case reflect.Bool:
		truth, ok := parseBool(text)
		if !ok && text != "1" && text != "0" {
			d.errorf(field, "must be true or false, not %q", text)
		}
		v.SetBool(truth || text == "1")
	case reflect.String:
		if choices := k.list("enum"); len(choices) > 0 {
			i := slices.IndexFunc(choices, func(c string) bool { return strings.EqualFold(c, strings.TrimSpace(text)) })
			if i < 0 {
				d.errorf(field, "%q is not one of %s%s", text, strings.Join(choices, ", "), suggest.Hint(text, choices))
				return
			}
			text = choices[i]
		}
		if k.is("path") {
			text = d.file.Resolve(text)
		}
		v.SetString(text)
	default:
		d.decodeNumber(text, v, field, k)
	}
}

func (d *decoder) decodeNumber(text string, v reflect.Value, field string, k key) {
	x, ok := parseNumber(text)
	low, high := k.bounds()
	least, hasLeast := parseNumber(low)
	most, hasMost := parseNumber(high)
	switch {
	case !ok:
		d.errorf(field, "must be a plain number such as 1000 or 0.5, not %q", text)
	case k.is("positive") && x <= 0:
		d.errorf(field, "must be above 0, not %s", text)
	case hasMost && (x < least || x > most):
		d.errorf(field, "must be from %s to %s, not %s", low, high, text)
	case hasLeast && x < least:
		d.errorf(field, "must be at least %s, not %s", low, text)
	case math.Abs(x) > math.MaxInt32:
		d.errorf(field, "%s is too large", text)
	case v.Kind() == reflect.Float64:
		v.SetFloat(x)
	case x != math.Trunc(x):
		d.errorf(field, "must be a whole number, not %s", text)
	default:
		v.SetInt(int64(x))
	}
}

func (d *decoder) scalar(n *node, field string, k key) (string, bool) {
	if n.kind != scalar {
		d.errorf(field, `must be a single value; quote text that holds ": " or starts with [ or {`)
		return "", false
	}
	return d.substitute(n, field, k), true
}

func (d *decoder) json(n *node, field string, k key) []byte {
	if k.is("schema") {
		retypeSchema(n)
	}
	return n.appendJSON(nil, func(n *node) string { return d.substitute(n, field, k) })
}

// substitute returns a scalar's text with its variables replaced, and notes
// the credentials in it.
func (d *decoder) substitute(n *node, field string, k key) string {
	n.secret = k.is("secret") && reference().FindString(n.text) != n.text
	if k.is("verbatim") {
		return n.text
	}
	if !strings.Contains(n.text, "${") && !k.is("secret") {
		return n.text
	}
	text := reference().ReplaceAllStringFunc(n.text, func(ref string) string {
		if escaped, ok := strings.CutPrefix(ref, "$$"); ok {
			return "$" + escaped
		}
		name, fallback, optional := strings.Cut(ref[2:len(ref)-1], ":-")
		value, set := d.env(name)
		if optional = optional || d.keyless && (k.name == "api_key" || k.name == "endpoint"); !set && !optional {
			if !d.offline {
				d.errorf(field, "%s is not set; export it, or add %[1]s=... to .env", name)
			}
			d.unusable[field] = true
			return ref
		}
		if d.noteSecret(name, value); k.is("secret") {
			d.noteSecret(cmp.Or(n.key, k.name), value) // the part after "Bearer ", say
		}
		return cmp.Or(value, fallback)
	})
	if k.is("secret") {
		d.noteSecret(cmp.Or(n.key, k.name), text)
	}
	return text
}

func (d *decoder) noteSecret(name, value string) {
	if value != "" && childenv.Secret(name, value) {
		d.file.secrets = append(d.file.secrets, value)
	}
}
