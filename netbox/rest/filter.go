package rest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/ferrule/ferrule/internal/suggest"
	"github.com/ferrule/ferrule/netbox"
)

// param returns the parameter that a filter's name uses, and the name's lookup.
func (e *Endpoint) param(name string) (p *netbox.Param, lookup string) {
	p = (&netbox.Table{Filters: e.params}).Filter(name)
	if p == nil || isControl(p.Name) {
		return nil, ""
	}
	return p, strings.TrimPrefix(name[len(p.Name):], "__")
}

func (e *Endpoint) has(name string) bool {
	p, _ := e.param(name)
	return p != nil
}

// filter returns the values to send for one filter.
func (e *Endpoint) filter(name string, value any) ([]string, error) {
	p, lookup := e.param(name)
	if p == nil {
		return nil, fmt.Errorf("no filter %q: %s", name, e.respell(name))
	}
	items, isList := value.([]any)
	switch {
	case !isList:
		items = []any{value}
	case len(items) == 0:
		return nil, fmt.Errorf("%s is an empty list, which matches nothing: give a value, or leave it out", name)
	case len(items) > 1 && (!p.Multi || lookup == "empty"):
		return nil, fmt.Errorf("%s takes one value: make a call for each", name)
	}
	values := make([]string, len(items))
	for i, item := range items {
		var err error
		if values[i], err = e.value(p, lookup, item); err != nil {
			return nil, fmt.Errorf("%s %w", name, err)
		}
	}
	return values, nil
}

// scalar returns a JSON value as NetBox reads it in a query.
func scalar(v any) (text string, ok bool) {
	switch v := v.(type) {
	case nil:
		return "null", true
	case string:
		return strings.TrimSpace(v), true
	case bool, int, int64, json.Number:
		return fmt.Sprint(v), true
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64), true
	}
	return "", false
}

// boolean reads the spellings of true and false. NetBox ignores most of them.
func boolean(text string) (value, ok bool) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, true
	case "false", "no", "off", "0":
		return false, true
	}
	return false, false
}

// value returns one value as it must be sent. The error follows the filter's name.
func (e *Endpoint) value(p *netbox.Param, lookup string, v any) (string, error) {
	text, ok := scalar(v)
	whole := lookup == "" || lookup == "n" || lookup == "any" // not a pattern or a bound
	switch {
	case !ok:
		return "", fmt.Errorf("takes a plain value or a list of them; for a comparison use a suffix, as in %s__n", p.Name)
	case lookup == "empty" || p.Type == "boolean":
		if b, ok := boolean(text); ok {
			return strconv.FormatBool(b), nil
		}
		return "", fmt.Errorf("takes true or false, not %q", text)
	case text == "":
		return "", fmt.Errorf("is empty, which NetBox would ignore: %s", e.unset(p))
	case text == "null" && whole && (p.Multi || p.Choices != nil):
		return text, nil
	case v == nil, text == "null" && p.Multi:
		return "", fmt.Errorf("cannot be null: %s", e.unset(p))
	case p.InPath && strings.Contains(text, "/"):
		return "", fmt.Errorf("cannot hold a slash, as %q does", text)
	case p.Type == "integer" && (whole || p.Choices == nil):
		if _, err := strconv.ParseInt(text, 10, 64); err != nil {
			return "", fmt.Errorf("takes a whole number%s, not %q", orList(p), text)
		}
	case p.Type == "number":
		if _, err := strconv.ParseFloat(text, 64); err != nil {
			return "", fmt.Errorf("takes a number%s, not %q", orList(p), text)
		}
	case !whole:
	case p.Choices != nil:
		return choice(p, text)
	case e.takesAddress(p):
		prefix, badPrefix := netip.ParsePrefix(text)
		if badPrefix == nil && p.Name == "prefix" {
			return prefix.Masked().String(), nil // with host bits it matches nothing
		}
		if _, badAddress := netip.ParseAddr(text); badPrefix != nil && badAddress != nil {
			return "", fmt.Errorf("takes a whole address or prefix such as 10.0.0.0/24, not %q; for the start of one use q", text)
		}
	case e.takesObjectType(p):
		return ObjectType(e.catalog, text)
	}
	return text, nil
}

func orList(p *netbox.Param) string {
	if p.Multi {
		return " or a list of them"
	}
	return ""
}

// choice corrects the case of a choice. NetBox is left to judge the rest of its
// own, since an operator can add some, but it does not judge a custom field's.
func choice(p *netbox.Param, text string) (string, error) {
	if slices.Contains(p.Choices, text) {
		return text, nil
	}
	if i := slices.IndexFunc(p.Choices, func(c string) bool { return strings.EqualFold(c, text) }); i >= 0 {
		return p.Choices[i], nil
	}
	if strings.HasPrefix(p.Name, "cf_") {
		return "", fmt.Errorf("cannot be %q: %s", text, choices(p, text))
	}
	return text, nil
}

func choices(p *netbox.Param, wrong string) string {
	return "the choices are " + some(p.Choices, 20, ", ") + suggest.Hint(wrong, p.Choices)
}

// takesAddress reports whether NetBox answers a malformed value with no rows.
func (e *Endpoint) takesAddress(p *netbox.Param) bool {
	return e.lists() && slices.Contains([]string{"ip_addresses", "ip_ranges", "prefixes", "aggregates"}, e.Table.Name) &&
		slices.Contains([]string{"address", "prefix", "parent", "within", "within_include", "contains", "start_address", "end_address"}, p.Name)
}

// takesObjectType reports whether p is the first half of a generic reference.
func (e *Endpoint) takesObjectType(p *netbox.Param) bool {
	base, ok := strings.CutSuffix(p.Name, "_type")
	return ok && e.lists() && e.has(base+"_id") && e.Table.Column(p.Name+"_id") == nil &&
		(strings.HasSuffix(base, "object") || e.Table.Column(p.Name) != nil || strings.HasPrefix(base, "termination"))
}

// ObjectType returns a type's name as NetBox stores it, such as "dcim.device".
// The error follows the name of the argument that held it.
func ObjectType(cat *netbox.Catalog, name string) (string, error) {
	app, _, dotted := strings.Cut(name, ".")
	t, err := cat.TableOf(name)
	switch {
	case err == nil && !t.Plugin():
		return t.ObjectType, nil
	case dotted && !slices.ContainsFunc(cat.Tables, func(t *netbox.Table) bool { return !t.Plugin() && t.App() == app }):
		return name, nil // the catalog does not know the label that a plugin stores
	case err == nil:
		return "", fmt.Errorf("takes the plugin's label and model, not %q", name)
	}
	return "", fmt.Errorf("takes a type such as dcim.device: %w", err)
}

// unset says how to ask for objects with no value for p.
func (e *Endpoint) unset(p *netbox.Param) string {
	switch {
	case slices.Contains(p.Lookups, "empty"):
		return fmt.Sprintf("leave it out, or use %s__empty: true", p.Name)
	case p.Multi && slices.Contains(p.Lookups, "n"):
		return fmt.Sprintf(`leave it out, or use %s: "null" for none`, p.Name)
	}
	return "leave it out, or give a value"
}

// djangoLookups maps the suffixes that people know from Django to NetBox's.
var djangoLookups = map[string]string{
	"contains": "ic", "icontains": "ic", "iexact": "ie", "startswith": "isw", "istartswith": "isw",
	"endswith": "iew", "iendswith": "iew", "isnull": "empty", "ne": "n", "not": "n",
}

// respell says what to write in place of a filter that does not exist.
func (e *Endpoint) respell(name string) string {
	base, suffix, _ := strings.Cut(name, "__")
	lookup := cmp.Or(djangoLookups[suffix], suffix)
	p, _ := e.param(base)
	switch {
	case netbox.IsSecret(e.Path, base):
		return "it is a secret, which cannot be read or filtered on"
	case suffix != "" && e.has(base+"__"+lookup):
		return "use " + base + "__" + lookup
	case p != nil && suffix == "in":
		return fmt.Sprintf("give %s a list of values", base)
	case p != nil && (suffix == "exact" || suffix == "slug"):
		return "use " + base
	case lookup == "empty" && e.has(base+"_id__n"):
		return fmt.Sprintf(`use %[1]s_id: ["null"] for none, or %[1]s_id__n: ["null"] for any`, base)
	case suffix != "" && e.has(base+"_id") && (suffix == "id" || suffix == "name" || suffix == "ic" || lookup != suffix):
		return e.reference(base)
	case suffix != "" && e.has(suffix): // device__site_id
		return "a filter cannot follow a relation, but there is " + suffix
	case p != nil && p.Lookups != nil:
		return fmt.Sprintf("%s takes only the suffixes __%s", base, strings.Join(p.Lookups, ", __"))
	case p != nil:
		return base + " takes no suffix"
	case e.has("cf_" + name):
		return "a custom field starts with cf_, so use cf_" + name
	case e.has(base + "_id"):
		return e.reference(base)
	}
	var names, custom []string
	for _, p := range e.params {
		if strings.HasPrefix(p.Name, "cf_") {
			custom = append(custom, p.Name)
		}
		if !isControl(p.Name) {
			names = append(names, p.Name)
		}
	}
	_, last, _ := strings.Cut(base, "_")
	switch near := suggest.Nearest(base, names); {
	case strings.HasPrefix(name, "cf_"):
		return "the custom fields that this token can filter on are: " + cmp.Or(strings.Join(custom, ", "), "none")
	case last != "id" && e.has(last): // device_role
		return fmt.Sprintf("did you mean %q?", last)
	case near != "":
		return fmt.Sprintf("did you mean %q?", near)
	}
	return "the filters are: " + cmp.Or(strings.Join(names, ", "), "none")
}

// reference says how to filter on a related object.
func (e *Endpoint) reference(base string) string {
	if e.has(base) {
		return fmt.Sprintf("use %[1]s with a whole slug (or name, if it has no slug), or %[1]s_id", base)
	}
	return fmt.Sprintf("find its id, then use %s_id", base)
}
