package change

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/ferrule/ferrule/internal/suggest"
	"github.com/ferrule/ferrule/netbox"
)

// A ref is an object that a set mentions.
type ref struct {
	id    int64
	label string
}

func (r ref) value() value { return value{number(r.id), mention(r.label, r.id)} }

// nameFields are what a bare string is compared with.
var nameFields = []string{"name", "slug", "model", "address", "prefix", "cid", "ssid", "username"}

// contextFields tell apart objects that share a name.
var contextFields = []string{"site", "location", "vrf", "group", "manufacturer", "provider", "cluster"}

// object resolves a reference to exactly one object of t.
func (p *planner) object(ctx context.Context, t *netbox.Table, raw any) (ref, error) {
	switch raw := raw.(type) {
	case string:
		if !strings.HasPrefix(raw, "$") {
			return p.byName(ctx, t, strings.TrimSpace(raw))
		}
		o, err := p.made(raw)
		if err != nil {
			return ref{}, err
		}
		if o.Table != t.Name {
			return ref{}, invalidf("%s is in %s, not %s", raw, o.Table, t.Name)
		}
		return ref{o.ID, o.Label}, nil
	case map[string]any:
		return p.byFields(ctx, t, raw)
	case json.Number:
		// VLAN 100 is seldom the VLAN whose id is 100.
		return ref{}, invalidf(`%s could be an id or a name: write {id: %[1]s}, "%[1]s" or a field such as {vid: %[1]s}`, raw)
	}
	return ref{}, invalidf("give a name, $name or a map of fields")
}

// anyObject resolves a reference that could be to any table: $name or {TABLE: reference}.
func (p *planner) anyObject(ctx context.Context, raw any) (*netbox.Table, ref, error) {
	var table string
	switch v := raw.(type) {
	case string:
		if strings.HasPrefix(v, "$") {
			o, err := p.made(v)
			if err != nil {
				return nil, ref{}, err
			}
			table = o.Table
		}
	case map[string]any:
		if objectType, ok := v["object_type"].(string); ok && len(v) == 2 {
			table, raw = objectType, byID(v["object_id"])
		} else if len(v) == 1 {
			table = slices.Collect(maps.Keys(v))[0]
			raw = v[table]
		}
	}
	if table == "" {
		return nil, ref{}, invalidf("say which table it is in, as in {sites: Albany} or {interfaces: {device: sw1, name: eth0}}")
	}
	t, err := p.table(table)
	if err != nil {
		return nil, ref{}, err
	}
	found, err := p.object(ctx, t, raw)
	return t, found, err
}

func (p *planner) table(name string) (*netbox.Table, error) {
	if t, err := p.cat.TableOf(name); err == nil {
		return t, nil
	}
	t, err := p.cat.Table(name)
	if err != nil {
		return nil, invalidError{err}
	}
	return t, nil
}

func (p *planner) made(name string) (*op, error) {
	o, ok := p.names[name]
	switch {
	case !ok:
		return nil, invalidf("no earlier step has as: %s%s", name[1:], suggest.Hint(name, slices.Sorted(maps.Keys(p.names))))
	case o == nil:
		return nil, invalidf("%s comes from a step that has a problem", name)
	}
	return o, nil
}

// fetchNames reads, in few requests, whatever could go by any of the names.
func (p *planner) fetchNames(ctx context.Context, t *netbox.Table, names []string) error {
	names = slices.DeleteFunc(names, func(name string) bool {
		_, have := p.named[[2]string{t.Name, name}]
		return have || name == ""
	})
	if len(names) == 0 {
		return nil
	}
	fs := fieldsOf(t)
	q := selecting(t, slices.Concat([]string{"id", "display", "device", "virtual_machine"}, nameFields, contextFields)...)
	found := map[string]map[int64]*object{}
	for _, name := range names {
		found[strings.ToLower(canonicalName(name))] = map[int64]*object{}
	}
	for _, column := range nameFields {
		if _, ok := fs.get(column); !ok {
			continue
		}
		filter := column
		if t.HasFilter(column + "__ie") {
			filter += "__ie"
		}
		objects, err := p.where(ctx, t, q, filter, names)
		if err != nil {
			return err
		}
		for _, o := range objects {
			text, _ := o[column].(string)
			spellings := []string{strings.ToLower(text)}
			if host, _, ok := strings.Cut(text, "/"); ok && column == "address" {
				spellings = append(spellings, host)
			}
			for _, spelling := range spellings {
				if matches, ok := found[spelling]; ok {
					matches[netbox.ID(o)] = fs.object(o)
				}
			}
		}
	}
	for _, name := range names {
		p.named[[2]string{t.Name, name}] = slices.Collect(maps.Values(found[strings.ToLower(canonicalName(name))]))
	}
	return nil
}

func canonicalName(name string) string {
	if prefix, err := netip.ParsePrefix(name); err == nil {
		return prefix.String()
	}
	if addr, err := netip.ParseAddr(name); err == nil {
		return addr.String()
	}
	return name
}

func (p *planner) byName(ctx context.Context, t *netbox.Table, name string) (ref, error) {
	if err := p.fetchNames(ctx, t, []string{name}); err != nil {
		return ref{}, err
	}
	candidates := append(p.planned(t, func(s state) bool {
		return slices.ContainsFunc(nameFields, func(f string) bool { return name != "" && strings.EqualFold(s[f].String(), canonicalName(name)) })
	}), p.named[[2]string{t.Name, name}]...)
	if len(candidates) == 0 {
		return ref{}, invalidf("nothing in %s is named %q%s", t.Name, name, p.nearName(ctx, t, name))
	}
	return only(t, fmt.Sprintf("%q", name), candidates)
}

// nearName suggests a spelling from a table's first page, which for roles,
// types and sites is usually all of it.
func (p *planner) nearName(ctx context.Context, t *netbox.Table, name string) string {
	if _, ok := p.spellings[t.Name]; !ok {
		p.spellings[t.Name] = nil
		q := selecting(t, "id", "name", "model")
		q.Set("limit", "500")
		if page, err := p.client.Page(ctx, t.Path, q); err == nil {
			for _, o := range page.Objects {
				if text, ok := cmp.Or(o["name"], o["model"]).(string); ok {
					p.spellings[t.Name] = append(p.spellings[t.Name], text)
				}
			}
		}
	}
	return suggest.Hint(name, p.spellings[t.Name])
}

// planned returns what earlier steps create in t, if it matches.
func (p *planner) planned(t *netbox.Table, match func(state) bool) (found []*object) {
	for _, o := range p.ops {
		if o.Table == t.Name && (o.Action == create || o.Action == find) && match(o.Set) {
			found = append(found, &object{ID: o.ID, Label: o.Label, State: o.Set})
		}
	}
	return found
}

func (p *planner) byFields(ctx context.Context, t *netbox.Table, given map[string]any) (ref, error) {
	fs := fieldsOf(t)
	if id, ok := given["id"]; ok && len(given) == 1 {
		k := key{t.Name, idOf(id)}
		if p.seen[k] == nil {
			found, err := p.read(ctx, []key{k})
			if err != nil {
				return ref{}, err
			}
			if p.seen[k] = found[k]; found[k] == nil {
				return ref{}, invalidf("%s has no id %v that this token can see", t.Name, id)
			}
		}
		return ref{k.ID, p.seen[k].Label}, nil
	}
	want, err := p.values(ctx, fs, given)
	if err != nil {
		return ref{}, err
	}
	if len(want) == 0 {
		return ref{}, invalidf("an empty map singles out nothing")
	}
	candidates := p.planned(t, func(s state) bool { return fs.matches(want, s) })
	if !fs.waits(want) {
		live, err := p.matching(ctx, fs, want)
		if err != nil {
			return ref{}, err
		}
		candidates = append(candidates, live...)
	} else if len(candidates) == 0 {
		return p.component(ctx, t, want)
	}
	return only(t, describe(want), candidates)
}

// component plans to find, when the time comes, a port or bay that NetBox
// will give a new device from its type's templates.
func (p *planner) component(ctx context.Context, t *netbox.Table, want state) (ref, error) {
	i := slices.IndexFunc(p.ops, func(o *op) bool {
		return o.ID == idOf(want["device"].Data) && o.Table == "devices" && o.Action == create
	})
	templates := templatesOf(p.cat, t)
	if i < 0 || templates == nil || len(want) != 2 || want["name"].Data == nil {
		return ref{}, invalidf("no earlier step creates %s with %s", t.Name, describe(want))
	}
	device, name := p.ops[i], want["name"].String()
	model := state{"device_type": device.Set["device_type"]}
	all := p.planned(templates, func(s state) bool { return fieldsOf(templates).matches(model, s) })
	if idOf(model["device_type"].Data) > 0 {
		live, err := p.matching(ctx, fieldsOf(templates), model)
		if err != nil {
			return ref{}, err
		}
		all = append(all, live...)
	}
	var names []string
	for _, template := range all {
		names = append(names, template.State["name"].String())
	}
	if !slices.Contains(names, name) {
		return ref{}, invalidf("%s will have nothing named %q in %s%s", device.Label, name, t.Name,
			cmp.Or(suggest.Hint(name, names), "; its type gives it: "+cmp.Or(listed(names, maxListed, ", "), "none")))
	}
	o := p.add(&op{Action: find, key: key{Table: t.Name}, Label: device.Label + " " + name, Set: want})
	return ref{o.ID, o.Label}, nil
}

// templatesOf returns the table of templates from which NetBox fills t, if any.
func templatesOf(cat *netbox.Catalog, t *netbox.Table) *netbox.Table {
	templates, _ := cat.TableOf(t.ObjectType + "template")
	return templates
}

// waits reports whether a state refers to something that does not exist yet.
func (fs fields) waits(s state) bool {
	return slices.ContainsFunc(fs.list, func(f field) bool {
		return f.refers() && slices.ContainsFunc(idsIn(s[f.Name].Data), func(id int64) bool { return id < 0 })
	})
}

func (fs fields) matches(want, have state) bool {
	return !slices.ContainsFunc(fs.list, func(f field) bool {
		v, ok := want[f.Name]
		return ok && !f.same(v.Data, have[f.Name].Data)
	})
}

// matching returns the live objects that have all the values.
func (s *server) matching(ctx context.Context, fs fields, want state) (found []*object, _ error) {
	q := fs.query()
	for _, f := range fs.list {
		filter := f.Name
		if f.Kind == netbox.KindRef {
			filter += "_id"
		}
		if v := want[f.Name].Data; !blank(v) && !f.custom && f.Kind != netbox.KindList && f.Kind != netbox.KindJSON && fs.table.HasFilter(filter) {
			q.Set(filter, fmt.Sprint(v))
		}
	}
	objects, err := s.client.All(ctx, fs.table, q)
	for _, raw := range objects {
		if o := fs.object(raw); fs.matches(want, o.State) {
			found = append(found, o)
		}
	}
	return found, err
}

func only(t *netbox.Table, what string, candidates []*object) (ref, error) {
	switch len(candidates) {
	case 0:
		return ref{}, invalidf("nothing in %s has %s", t.Name, what)
	case 1:
		return ref{candidates[0].ID, candidates[0].Label}, nil
	}
	var texts []string
	for _, o := range slices.SortedFunc(slices.Values(candidates), func(a, b *object) int { return cmp.Compare(a.ID, b.ID) }) {
		place := maps.Clone(o.State)
		maps.DeleteFunc(place, func(name string, v value) bool { return blank(v.Data) || !slices.Contains(contextFields, name) })
		texts = append(texts, strings.TrimSuffix(mention(o.Label, o.ID)+" with "+describe(place), " with "))
	}
	return ref{}, invalidf("%s matches %d %s; single one out with {id: N} or more fields: %s", what, len(texts), t.Name, listed(texts, maxListed, "; "))
}

func describe(s state) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(s)) {
		parts = append(parts, name+" "+cmp.Or(s[name].String(), "empty"))
	}
	return strings.Join(parts, " and ")
}
