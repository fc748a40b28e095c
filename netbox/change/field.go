package change

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ferrule/ferrule/internal/suggest"
	"github.com/ferrule/ferrule/netbox"
	"github.com/ferrule/ferrule/netbox/rest"
)

// A field is one writable value of a table, under the name that sets use.
type field struct {
	netbox.Input
	custom  bool
	generic string // for the id of a generic reference, its name: "scope" for scope_id
}

// fields are what a set may write in one table. Secrets are not among them.
type fields struct {
	table *netbox.Table
	list  []field
}

func fieldsOf(t *netbox.Table) fields {
	fs := fields{table: t}
	for _, in := range t.Inputs {
		// What cannot be read cannot be reviewed, checked or undone.
		readable := slices.ContainsFunc(t.Columns, func(c *netbox.Column) bool { return c.Field == in.Name && !c.Custom })
		if !readable || in.Name == "custom_fields" || netbox.IsSecret(t.Path, in.Name) {
			continue
		}
		f := field{Input: in}
		if name, ok := strings.CutSuffix(in.Name, "_id"); ok && t.Column(name+"_type") != nil {
			f.generic = name
		}
		fs.list = append(fs.list, f)
	}
	for _, c := range t.Columns {
		if c.Custom && !netbox.IsSecret(t.Path, c.Field) {
			in := netbox.Input{Name: c.Name, Kind: c.Kind, Ref: c.Ref, Nullable: true, Choices: c.Choices}
			fs.list = append(fs.list, field{Input: in, custom: true})
		}
	}
	return fs
}

func (fs fields) get(name string) (field, bool) {
	i := slices.IndexFunc(fs.list, func(f field) bool { return f.Name == name })
	if i < 0 {
		return field{}, false
	}
	return fs.list[i], true
}

func (fs fields) unknown(name string) error {
	t := fs.table
	if netbox.IsSecret(t.Path, name) {
		return invalidf("%s is a secret, which Ferrule neither reads nor writes: set it in NetBox", name)
	}
	if name == "custom_fields" {
		return invalidf("write each custom field as cf_NAME; the token must be able to view their definitions")
	}
	if t.Column(name) != nil || t.Column(name+"_id") != nil {
		return invalidf("%s of %s is read-only", name, t.Name)
	}
	var names []string
	for _, f := range fs.list {
		names = append(names, cmp.Or(f.generic, f.Name))
	}
	return invalidf("%s has no field %q%s", t.Name, name, cmp.Or(suggest.Hint(name, names), "; it has "+strings.Join(names, ", ")))
}

// query asks for what [fields.object] needs.
func (fs fields) query() url.Values {
	names := []string{"id", "display", "last_updated", "custom_fields"}
	for _, f := range fs.list {
		if !f.custom {
			names = append(names, f.Name)
		}
		if f.generic != "" {
			names = append(names, f.generic)
		}
	}
	return selecting(fs.table, names...)
}

// selecting asks for those of the fields that t has. NetBox fails on some that
// it lacks, such as a site's "prefix".
func selecting(t *netbox.Table, names ...string) url.Values {
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return t.Column(name+"_id") == nil && !slices.ContainsFunc(t.Columns, func(c *netbox.Column) bool { return c.APIField() == name })
	})
	return url.Values{"fields": {strings.Join(names, ",")}}
}

// ends reports whether f lists objects of any type, as a cable's ends do.
func (f field) ends() bool {
	return f.Kind == netbox.KindList && strings.HasSuffix(f.Name, "_terminations")
}

// refers reports whether f holds the ids of other objects.
func (f field) refers() bool {
	return f.Kind == netbox.KindRef || f.Ref != "" || f.generic != "" || f.ends()
}

// A value is a field's content in the form that a write takes, with words for
// it where that form is an id.
type value struct {
	Data any    `json:"data"`
	Text string `json:"text,omitempty"`
}

func (v value) String() string {
	if text, ok := v.Data.(string); ok || v.Text != "" || blank(v.Data) {
		return cmp.Or(v.Text, text)
	}
	data, _ := json.Marshal(v.Data) // it came from JSON
	return string(data)
}

// A state holds values by field name.
type state map[string]value

func (s state) with(changes state) state {
	out := state{}
	maps.Copy(out, s)
	maps.Copy(out, changes)
	return out
}

// An object is something in NetBox as it was at one moment.
type object struct {
	ID    int64  `json:"id"`
	Label string `json:"label"`
	Stamp string `json:"stamp,omitempty"` // last_updated
	State state  `json:"state"`
}

func (fs fields) object(o netbox.Object) *object {
	out := &object{ID: netbox.ID(o), Label: label(fs.table, o), State: state{}}
	out.Stamp, _ = o["last_updated"].(string)
	custom, _ := o["custom_fields"].(netbox.Object)
	for _, f := range fs.list {
		raw, ok := o[f.Name]
		if f.custom {
			raw, ok = custom[strings.TrimPrefix(f.Name, "cf_")]
		}
		if !ok || f.Kind == netbox.KindJSON && netbox.ContainsSecret(fs.table.Path, raw) {
			continue
		}
		v := value{Data: raw}
		if f.Kind != netbox.KindJSON {
			v.Data = writable(raw)
		}
		if f.refers() {
			v.Text = words(cmp.Or(o[f.generic], raw))
		}
		out.State[f.Name] = v
	}
	return out
}

func label(t *netbox.Table, o netbox.Object) string {
	if t.Name == "virtual_machines" {
		return fmt.Sprint(o["display"]) // its device is its host, not its owner
	}
	return rest.Label(o)
}

// writable reduces what a read gives to what a write takes.
func writable(v any) any {
	switch v := v.(type) {
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = writable(item)
		}
		return items
	case netbox.Object:
		if id, ok := v["object_id"]; ok && v["id"] == nil {
			return netbox.Object{"object_type": v["object_type"], "object_id": id}
		}
		if choice, ok := v["value"]; ok && v["label"] != nil {
			return choice
		}
		if id, ok := v["id"]; ok {
			return id
		}
	}
	return v
}

// words names the objects in a reference as it is read.
func words(v any) string {
	switch v := v.(type) {
	case nil:
		return ""
	case []any:
		texts := make([]string, len(v))
		for i, item := range v {
			texts[i] = words(item)
		}
		return strings.Join(texts, ", ")
	case netbox.Object:
		if end, ok := v["object"].(netbox.Object); ok {
			v = end
		}
		return mention(rest.Label(v), netbox.ID(v))
	}
	return fmt.Sprint("#", v)
}

func mention(label string, id int64) string {
	number := "#" + strconv.FormatInt(id, 10)
	switch {
	case id < 0:
		return label + " (new)"
	case label == number:
		return label
	}
	return label + " " + number
}

func blank(v any) bool {
	list, ok := v.([]any)
	return v == nil || v == "" || ok && len(list) == 0
}

// same reports whether NetBox would hold a and b as one value of f.
func (f field) same(a, b any) bool { return f.canonical(a) == f.canonical(b) }

func (f field) canonical(v any) string {
	if blank(v) {
		return ""
	}
	switch v := v.(type) {
	case []any:
		items := make([]string, len(v))
		for i, item := range v {
			items[i] = field{}.canonical(item)
		}
		if f.Kind == netbox.KindList {
			slices.Sort(items)
		}
		return "[" + strings.Join(items, ",") + "]"
	case netbox.Object:
		var items []string
		for _, name := range slices.Sorted(maps.Keys(v)) {
			items = append(items, strconv.Quote(name)+":"+field{}.canonical(v[name]))
		}
		return "{" + strings.Join(items, ",") + "}"
	case json.Number:
		if n, _, err := big.ParseFloat(v.String(), 10, 128, big.ToNearestEven); err == nil {
			return n.Text('p', 0)
		}
	case string:
		if t, err := time.Parse(time.RFC3339, v); err == nil && f.Kind == netbox.KindTime {
			return t.UTC().String()
		}
		if f.Kind == netbox.KindReal {
			return f.canonical(json.Number(v))
		}
		return strconv.Quote(v)
	}
	return fmt.Sprint(v)
}

// differing returns the fields that both states have, with different values.
func (fs fields) differing(a, b state) (out []field) {
	for _, f := range fs.list {
		x, inA := a[f.Name]
		y, inB := b[f.Name]
		if inA && inB && !f.same(x.Data, y.Data) {
			out = append(out, f)
		}
	}
	return out
}

// body returns a state as a request takes it.
func (fs fields) body(s state) (netbox.Object, error) {
	body, custom := netbox.Object{}, netbox.Object{}
	for name, v := range s {
		switch f, ok := fs.get(name); {
		case !ok:
			return nil, fs.unknown(name)
		case f.custom:
			custom[strings.TrimPrefix(name, "cf_")], body["custom_fields"] = v.Data, custom
		default:
			body[name] = v.Data
		}
	}
	return body, nil
}

// mapIDs returns a reference's data with each id replaced.
func mapIDs(data any, replace func(int64) int64) any {
	switch data := data.(type) {
	case json.Number:
		return number(replace(idOf(data)))
	case []any:
		items := make([]any, len(data))
		for i, item := range data {
			items[i] = mapIDs(item, replace)
		}
		return items
	case netbox.Object:
		return netbox.Object{"object_type": data["object_type"], "object_id": mapIDs(data["object_id"], replace)}
	}
	return data
}

func idsIn(data any) (ids []int64) {
	mapIDs(data, func(id int64) int64 {
		ids = append(ids, id)
		return id
	})
	return ids
}

func number(n int64) json.Number { return json.Number(strconv.FormatInt(n, 10)) }

func idOf(data any) int64 { return netbox.ID(netbox.Object{"id": data}) }
