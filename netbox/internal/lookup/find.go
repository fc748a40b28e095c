package lookup

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ferrule/ferrule/netbox/query"
)

// An Object is something that was found by name.
type Object struct {
	ID    int64
	Name  string
	Where string // what tells it from others of that name
}

// A Kind is a sort of object that people name.
type Kind struct {
	noun, table string
	columns     []string // tried in order
	where       string   // an expression over t
}

const siteName = "(SELECT name FROM sites WHERE id = t.site_id)"

// The kinds that can be found.
var (
	Site      = Kind{"site", "sites", []string{"name", "slug"}, "slug"}
	Device    = Kind{"device", "devices", []string{"name"}, siteName}
	Rack      = Kind{"rack", "racks", []string{"name"}, siteName}
	Cable     = Kind{"cable", "cables", []string{"label"}, "status"}
	Circuit   = Kind{"circuit", "circuits", []string{"cid"}, "(SELECT name FROM providers WHERE id = t.provider_id)"}
	Feed      = Kind{"power feed", "power_feeds", []string{"name"}, "(SELECT name FROM power_panels WHERE id = t.power_panel_id)"}
	Panel     = Kind{"power panel", "power_panels", []string{"name"}, siteName}
	VLANGroup = Kind{"VLAN group", "vlan_groups", []string{"name", "slug"}, "slug"}
)

// listed bounds the candidates in an error.
const listed = 12

// Find returns the one object with a name, in any letter case, or with an id
// written as "#12". A site other than zero narrows the search. The error lists
// the candidates.
func (k Kind) Find(ctx context.Context, db *query.DB, name string, site int64) (*Object, error) {
	name = strings.TrimSpace(name)
	if name == "" {
		return nil, fmt.Errorf("name a %s", k.noun)
	}
	search := func(where, condition string, arg any) ([]*Object, error) {
		if site != 0 {
			condition = k.atSite(site) + condition
		}
		return Rows[Object](ctx, db, fmt.Sprintf("SELECT id, coalesce(nullif(%s, ''), '#' || id), %s FROM %s t WHERE %s",
			k.columns[0], where, k.table, condition), arg)
	}
	if id, ok := ID(name); ok {
		found, err := search("''", "id = ?", id)
		if err != nil {
			return nil, err
		} else if len(found) == 0 {
			return nil, fmt.Errorf("no %s %s", k.noun, name)
		}
		return found[0], nil
	}
	for _, column := range k.columns {
		condition := column + " = ? COLLATE NOCASE"
		found, err := search("''", condition, name)
		switch {
		case err != nil:
			return nil, err
		case len(found) == 1:
			return found[0], nil
		case len(found) == 0:
			continue
		}
		if found, err = search(k.where, condition, name); err != nil {
			return nil, err
		}
		return nil, fmt.Errorf("more than one %s is called %q, so give its #id: %s", k.noun, name, describe(found))
	}
	near, err := search("''", k.columns[0]+" LIKE ? LIMIT 13", "%"+name+"%")
	if err != nil {
		return nil, err
	} else if len(near) == 0 {
		return nil, fmt.Errorf("no %s %q", k.noun, name)
	}
	return nil, fmt.Errorf("no %s %q; did you mean %s?", k.noun, name, describe(near))
}

func (k Kind) atSite(site int64) string {
	switch {
	case k.where == siteName:
		return fmt.Sprintf("site_id = %d AND ", site)
	case k.table == Feed.table:
		return fmt.Sprintf("power_panel_id IN (SELECT id FROM power_panels WHERE site_id = %d) AND ", site)
	}
	return ""
}

// SiteID finds a site, and returns zero for no name.
func SiteID(ctx context.Context, db *query.DB, name string) (int64, error) {
	if name == "" {
		return 0, nil
	}
	site, err := Site.Find(ctx, db, name, 0)
	if err != nil {
		return 0, err
	}
	return site.ID, nil
}

func describe(objects []*Object) string {
	var parts []string
	for _, o := range objects[:min(len(objects), listed)] {
		part := fmt.Sprintf("%s #%d", o.Name, o.ID)
		if o.Where != "" {
			part += " (" + o.Where + ")"
		}
		parts = append(parts, part)
	}
	slices.Sort(parts)
	if len(objects) > listed {
		parts = append(parts, "…")
	}
	return strings.Join(parts, ", ")
}
