package space

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ferrule/ferrule/netbox/internal/lookup"
	"github.com/ferrule/ferrule/netbox/query"
)

// VLANs is the room for more VLANs in a group or at a site.
type VLANs struct {
	GroupID int64  // zero at a site with no group
	Scope   string // such as "VLAN group Albany VLANs"
	Size    int
	Free    []int // in order
}

type vlanGroup struct {
	ID     int64
	Name   string
	Ranges [][2]int
}

// FreeVLANs returns the unused IDs of a VLAN group. With no group it takes the
// site's only group or, if it has none, every ID. An ID that a VLAN assigned
// straight to the site uses is never free.
func FreeVLANs(ctx context.Context, db *query.DB, group, site string) (*VLANs, error) {
	if group == "" && site == "" {
		return nil, errors.New("name a VLAN group or a site")
	}
	siteID, err := lookup.SiteID(ctx, db, site)
	if err != nil {
		return nil, err
	}
	g, err := findGroup(ctx, db, group, siteID)
	if err != nil {
		return nil, err
	}
	used, err := lookup.Rows[struct{ VID int }](ctx, db, fmt.Sprintf(
		"SELECT vid FROM vlans WHERE group_id IN %s UNION SELECT vid FROM vlans WHERE site_id IN %s", unlessZero(g.ID), unlessZero(siteID)))
	if err != nil {
		return nil, err
	}
	taken := map[int]bool{}
	for _, v := range used {
		taken[v.VID] = true
	}
	v := &VLANs{GroupID: g.ID, Scope: "VLAN group " + g.Name}
	if g.ID == 0 {
		v.Scope = "site " + site + ", which has no VLAN group"
	}
	for vid := 1; vid <= maxVID; vid++ {
		if slices.ContainsFunc(g.Ranges, func(r [2]int) bool { return r[0] <= vid && vid <= r[1] }) {
			if v.Size++; !taken[vid] {
				v.Free = append(v.Free, vid)
			}
		}
	}
	return v, nil
}

const maxVID = 4094

func unlessZero(id int64) string {
	if id == 0 {
		return "()"
	}
	return fmt.Sprintf("(%d)", id)
}

func findGroup(ctx context.Context, db *query.DB, name string, site int64) (*vlanGroup, error) {
	cat, err := db.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	condition, id := "scope_type = 'dcim.site' AND scope_id = ?", site
	if name != "" {
		found, err := lookup.VLANGroup.Find(ctx, db, name, 0)
		if err != nil {
			return nil, err
		}
		condition, id = "id = ?", found.ID
	}
	ranges := lookup.Optional(cat, "vlan_groups", "vid_ranges", "json_array(json_array(min_vid, max_vid))")
	groups, err := lookup.Rows[vlanGroup](ctx, db, "SELECT id, name, "+ranges+" FROM vlan_groups WHERE "+condition, id)
	switch {
	case err != nil:
		return nil, err
	case len(groups) == 0:
		return &vlanGroup{Ranges: [][2]int{{1, maxVID}}}, nil
	case len(groups) == 1:
		return groups[0], nil
	}
	var names []string
	for _, g := range groups {
		names = append(names, fmt.Sprintf("%s #%d", g.Name, g.ID))
	}
	return nil, fmt.Errorf("that site has several VLAN groups, so name one: %s", strings.Join(names, ", "))
}
