package change

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/ferrule/ferrule/netbox"
)

// A fallout is everything else that one delete touches.
type fallout struct {
	Dependents []dependent `json:"dependents,omitempty"`
	Unchecked  []string    `json:"unchecked,omitempty"` // tables that the token may not read
}

type dependent struct {
	key
	Label  string `json:"label"`
	Field  string `json:"field"`
	Effect effect `json:"effect"`

	stamp string
}

func (f *fallout) with(e effect) (out []dependent) {
	if f != nil {
		out = slices.DeleteFunc(slices.Clone(f.Dependents), func(d dependent) bool { return d.Effect != e })
	}
	return out
}

// summary counts and names the dependents that have an effect, by table.
func (f *fallout) summary(e effect) string {
	groups := map[string][]string{}
	for _, d := range f.with(e) {
		name := d.Table
		if e == cleared {
			name += "." + d.Field
		}
		groups[name] = append(groups[name], d.Label)
	}
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		parts = append(parts, fmt.Sprintf("%s (%d: %s)", name, len(groups[name]), listed(groups[name], 3, ", ")))
	}
	return strings.Join(parts, ", ")
}

// markGone records what no longer exists once o is done.
func (o *op) markGone(gone map[key]bool) {
	if o.Action == remove {
		gone[o.key] = true
		for _, d := range o.Fallout.with(taken) {
			gone[d.key] = true
		}
	}
}

// nests reports whether one object of a table can take another with it. Those
// are deleted one at a time.
func (s *server) nests(table string) bool {
	t, err := s.cat.Table(table)
	return err != nil || table == "modules" ||
		slices.ContainsFunc(t.Columns, func(c *netbox.Column) bool { return c.Ref == table && effectOf(t, c) == taken })
}

// A forecast is how earlier ops will have left NetBox.
type forecast struct {
	*server
	gone      map[key]bool
	rewritten map[key]state
}

// foresee returns the fallout of each delete, given the ops before it. One whose
// target is already gone by then has none.
func (s *server) foresee(ctx context.Context, ops []*op) (map[*op]*fallout, error) {
	f := forecast{s, map[key]bool{}, map[key]state{}}
	fallouts := map[*op]*fallout{}
	for i := 0; i < len(ops); i++ {
		o := ops[i]
		if o.Action == update {
			f.rewritten[o.key] = f.rewritten[o.key].with(o.Set)
		}
		if o.Action != remove {
			continue
		}
		start := i
		for i+1 < len(ops) && ops[i+1].Action == remove && ops[i+1].Table == o.Table && !s.nests(o.Table) {
			i++
		}
		roots := map[key]*fallout{}
		for _, o := range ops[start : i+1] {
			if !f.gone[o.key] {
				f.gone[o.key], fallouts[o] = true, new(fallout)
				roots[o.key] = fallouts[o]
			}
		}
		for frontier := roots; len(frontier) > 0; {
			var err error
			if frontier, err = f.spread(ctx, frontier); err != nil {
				return nil, fmt.Errorf("find what deleting %s would take with it: %w", o.Table, err)
			}
		}
		for _, out := range roots {
			out.Dependents = slices.DeleteFunc(out.Dependents, func(d dependent) bool { return d.Effect != taken && f.gone[d.key] })
		}
	}
	return fallouts, nil
}

// spread adds to each doomed object's fallout whatever refers to it, and
// returns those that are doomed in turn.
func (f *forecast) spread(ctx context.Context, doomed map[key]*fallout) (map[key]*fallout, error) {
	ids := map[string][]int64{}
	for k := range doomed {
		ids[k.Table] = append(ids[k.Table], k.ID)
	}
	type search struct {
		relation
		target *netbox.Table
		rows   []netbox.Object
		denied bool
	}
	var searches []*search
	for _, name := range slices.Sorted(maps.Keys(ids)) {
		t, err := f.cat.Table(name)
		if err != nil {
			return nil, err
		}
		for _, r := range relationsTo(f.cat, t) {
			searches = append(searches, &search{relation: r, target: t})
		}
	}
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(parallel)
	for _, s := range searches {
		g.Go(func() (err error) {
			q := selecting(s.table, "id", "display", "last_updated", "device", "virtual_machine", "object_type", "object_id", s.column.APIField(), s.generic+"_type")
			s.rows, err = f.where(ctx, s.table, q, s.filter(s.target), idTexts(ids[s.target.Name]))
			if s.denied = netbox.Forbidden(err); s.denied {
				return nil
			}
			return err
		})
	}
	if err := g.Wait(); err != nil {
		return nil, err
	}

	next := map[key]*fallout{}
	for _, s := range searches {
		for k, out := range doomed {
			if s.denied && k.Table == s.target.Name && !slices.Contains(out.Unchecked, s.table.Name) {
				out.Unchecked = append(out.Unchecked, s.table.Name)
			}
		}
		for _, row := range s.rows {
			d := dependent{key: key{s.table.Name, netbox.ID(row)}, Label: label(s.table, row), Field: s.field(), Effect: s.effect}
			d.stamp, _ = row["last_updated"].(string)
			for _, id := range f.referred(s.relation, s.target, row) {
				if out := doomed[key{s.target.Name, id}]; out != nil && !f.gone[d.key] {
					if out.Dependents = append(out.Dependents, d); d.Effect == taken {
						f.gone[d.key], next[d.key] = true, out
					}
				}
			}
		}
	}
	return next, nil
}

// referred returns the ids in target that a row will refer to by then.
func (f *forecast) referred(r relation, target *netbox.Table, row netbox.Object) []int64 {
	set, name := f.rewritten[key{r.table.Name, netbox.ID(row)}], r.field()
	if r.table.Name == "tagged_objects" {
		if t, err := f.cat.TableOf(fmt.Sprint(row["object_type"])); err == nil {
			tagged := key{t.Name, idOf(row["object_id"])}
			if set, name = f.rewritten[tagged], "tags"; f.gone[tagged] {
				return nil
			}
		}
	}
	if r.column.Custom {
		row, _ = row["custom_fields"].(netbox.Object)
	}
	data, objectType := writable(row[r.column.Field]), row[r.generic+"_type"]
	if v, ok := set[name]; ok {
		data, objectType = v.Data, set[r.generic+"_type"].Data
	}
	if r.generic != "" {
		if t, _ := f.cat.TableOf(fmt.Sprint(objectType)); t != target {
			return nil
		}
	}
	return idsIn(data)
}
