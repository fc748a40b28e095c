package change

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ferrule/ferrule/netbox"
)

// inspect plays ops forward over the live objects. It fills in what each will
// find and take with it, and returns those that change something.
func (s *server) inspect(ctx context.Context, ops []*op, live map[key]*object) ([]*op, error) {
	var kept []*op
	var problems []string
	problemf := func(o *op, format string, args ...any) {
		problems = append(problems, strings.TrimPrefix(o.origin+": ", ": ")+fmt.Sprintf(format, args...))
	}
	states := map[key]state{}
	for _, o := range ops {
		if o.Action == create || o.Action == find {
			states[o.key], kept = o.Set, append(kept, o)
			continue
		}
		if o.ID > 0 {
			now := live[o.key]
			if now == nil {
				problemf(o, "%s has no id %d that this token can see", o.Table, o.ID)
				continue
			}
			o.Label, o.Before = now.Label, &object{now.ID, now.Label, now.Stamp, now.State.with(states[o.key])}
			states[o.key] = o.Before.State
		}
		fs, err := s.fields(o.Table)
		if err != nil {
			return nil, err
		}
		o.Set = fs.withLists(o, states[o.key])
		if o.Before != nil && o.Action == update && fs.matches(o.Set, o.Before.State) {
			continue
		}
		if name, err := s.secretAtRisk(ctx, fs, o); err != nil {
			return nil, err
		} else if name != "" {
			problemf(o, "%s of %s holds a secret that Ferrule cannot see and would erase: edit it in NetBox", name, o.Label)
		}
		states[o.key], kept = states[o.key].with(o.Set), append(kept, o)
	}
	if problems != nil {
		return nil, invalidf("%s", listed(problems, maxListed, "\n"))
	}

	fallouts, err := s.foresee(ctx, kept)
	if err != nil {
		return nil, err
	}
	kept = slices.DeleteFunc(kept, func(o *op) bool { return o.Action == remove && fallouts[o] == nil })
	gone := map[key]bool{}
	for _, o := range kept {
		fs, _ := s.fields(o.Table) // found above, or by the planner
		for _, k := range append(s.mentioned(fs, o.Set), o.key) {
			if gone[k] {
				problemf(o, "it needs %s #%d, which an earlier step deletes", k.Table, k.ID)
			}
		}
		o.Fallout = fallouts[o]
		if blockers := o.Fallout.summary(blocks); blockers != "" {
			problemf(o, "NetBox will not delete %s, which is used by %s", o.subject(), blockers)
		}
		o.markGone(gone)
	}
	if problems != nil {
		return nil, invalidf("%s", listed(problems, maxListed, "\n"))
	}
	return kept, nil
}

func (s *server) fields(table string) (fields, error) {
	t, err := s.cat.Table(table)
	if err != nil {
		return fields{}, err
	}
	return fieldsOf(t), nil
}

// withLists returns o's values, with items to add and remove turned into whole
// lists: NetBox replaces a list with whatever it is sent.
func (fs fields) withLists(o *op, current state) state {
	set := o.Set.with(nil)
	for _, f := range fs.list {
		add, drop := o.add[f.Name], o.drop[f.Name]
		if add.Data == nil && drop.Data == nil {
			continue
		}
		base := current.with(o.Set)[f.Name]
		has := func(list []any, item any) bool {
			return slices.ContainsFunc(list, func(other any) bool { return f.same(item, other) })
		}
		items := []any{}
		for _, item := range slices.Concat(asList(base.Data), asList(add.Data)) {
			if !has(items, item) && !has(asList(drop.Data), item) {
				items = append(items, item)
			}
		}
		v := value{Data: items}
		if f.refers() && len(items) > 0 {
			v.Text = cmp.Or(base.Text, "(none)")
			if add.Text != "" {
				v.Text += " plus " + add.Text
			}
			if drop.Text != "" {
				v.Text += " less " + drop.Text
			}
			v.Text = strings.TrimPrefix(v.Text, "(none) plus ")
		}
		set[f.Name] = v
	}
	return set
}

// secretAtRisk names a JSON field that o would overwrite with a secret in it.
func (s *server) secretAtRisk(ctx context.Context, fs fields, o *op) (string, error) {
	for name := range o.Set {
		if f, _ := fs.get(name); f.Kind == netbox.KindJSON && o.ID > 0 {
			if hides, err := s.client.HidesSecret(ctx, fs.table, o.ID, fs.table.Column(name)); hides || err != nil {
				return name, err
			}
		}
	}
	return "", nil
}

// mentioned returns the objects that a state refers to.
func (s *server) mentioned(fs fields, set state) (keys []key) {
	add := func(objectType, data any) {
		if t, err := s.cat.TableOf(fmt.Sprint(objectType)); err == nil {
			for _, id := range idsIn(data) {
				keys = append(keys, key{t.Name, id})
			}
		}
	}
	for _, f := range fs.list {
		switch data := set[f.Name].Data; {
		case data == nil:
		case f.generic != "":
			add(set[f.generic+"_type"].Data, data)
		case f.ends():
			for _, end := range asList(data) {
				if end, ok := end.(netbox.Object); ok {
					add(end["object_type"], end)
				}
			}
		case f.Ref != "":
			add(f.Ref, data)
		}
	}
	return keys
}
