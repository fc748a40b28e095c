package toolset

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/ferrule/ferrule/netbox"
	"github.com/ferrule/ferrule/netbox/internal/lookup"
	"github.com/ferrule/ferrule/netbox/query"
)

// references gathers objects that are known only by id, to name them in one
// statement for each table.
type references map[*netbox.Table]map[int64][]netbox.Object

// add returns an object with the id, to which name will add a display.
func (r references) add(t *netbox.Table, id json.Number) netbox.Object {
	o := netbox.Object{"id": id}
	n, err := id.Int64()
	if err != nil || t == nil || t.Column("display") == nil {
		return o
	}
	if r[t] == nil {
		r[t] = map[int64][]netbox.Object{}
	}
	r[t][n] = append(r[t][n], o)
	return o
}

// name leaves alone an object that has been deleted or may not be read.
func (r references) name(ctx context.Context, db *query.DB) error {
	var reads errgroup.Group
	for t, byID := range r {
		reads.Go(func() error {
			names, err := lookup.Names(ctx, db, t, slices.Collect(maps.Keys(byID)))
			for id, name := range names {
				for _, o := range byID[id] {
					o["display"] = name
				}
			}
			return err
		})
	}
	return reads.Wait()
}

// nameReferences tells where rows of a snapshot are, as NetBox does in its own.
func nameReferences(ctx context.Context, db *query.DB, cat *netbox.Catalog, t *netbox.Table, objects []netbox.Object) error {
	refs := references{}
	for _, o := range objects {
		for _, c := range t.Columns {
			if ref, ok := o[c.Field].(netbox.Object); ok && (c.Field == "device" || c.Field == "virtual_machine" || slices.Contains(placeFields, c.Field)) {
				target, _ := cat.Table(c.Ref)
				id, _ := ref["id"].(json.Number)
				o[c.Field] = refs.add(target, id)
			}
		}
		for _, field := range placeFields {
			if id, ok := o[field+"_id"].(json.Number); ok { // a generic reference
				target, _ := cat.TableOf(fmt.Sprint(o[field+"_type"]))
				o[field] = refs.add(target, id)
			}
		}
	}
	return refs.name(ctx, db)
}
