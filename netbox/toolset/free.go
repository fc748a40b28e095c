package toolset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/netbox/query"
	"github.com/ferrule/ferrule/netbox/space"
)

const (
	defaultFree = 5
	maxFree     = 10_000
)

type freeInput struct {
	What   string `json:"what" jsonschema:"addresses, prefixes, vlans, rack_units or prefix_usage"`
	Prefix string `json:"prefix,omitempty"`
	VRF    string `json:"vrf,omitempty" jsonschema:"A name, or global"`
	Length int    `json:"length,omitempty" jsonschema:"Of the prefixes wanted"`
	Group  string `json:"vlan_group,omitempty"`
	Site   string `json:"site,omitempty"`
	Rack   string `json:"rack,omitempty"`
	Count  int    `json:"count,omitempty"`
}

func (s *Toolset) freeTool() *ferrule.Tool {
	finders := map[string]func(context.Context, *query.DB, freeInput) (*ferrule.Display, error){
		"addresses": freeAddresses, "prefixes": freePrefixes, "vlans": freeVLANs, "rack_units": freeUnits, "prefix_usage": prefixUsage,
	}
	return reading(s, "netbox_free", "Find free space, outside reserved ranges, and how full prefixes and racks are. It reserves nothing.",
		func(ctx context.Context, db *query.DB, in freeInput) (ferrule.Output, error) {
			find, ok := finders[in.What]
			if !ok {
				return ferrule.Output{}, errors.New("what is one of addresses, prefixes, vlans, rack_units and prefix_usage")
			}
			if in.Count < 0 || in.Count > maxFree {
				return ferrule.Output{}, fmt.Errorf("count is from 1 to %d", maxFree)
			}
			d, err := find(ctx, db, in)
			if err != nil {
				return ferrule.Output{}, err
			}
			return tableOutput(d, db), nil
		})
}

// firstFree lists the first values that the input asks for, in one column.
func firstFree[T any](in freeInput, column string, values iter.Seq[T]) *ferrule.Table {
	table := &ferrule.Table{Columns: []string{column}, Rows: [][]any{}}
	for value := range values {
		if len(table.Rows) == cmp.Or(in.Count, defaultFree) {
			break
		}
		table.Rows = append(table.Rows, []any{fmt.Sprint(value)})
	}
	return table
}

func freeAddresses(ctx context.Context, db *query.DB, in freeInput) (*ferrule.Display, error) {
	prefix, err := space.FindPrefix(ctx, db, in.Prefix, in.VRF)
	if err != nil {
		return nil, err
	}
	a, err := space.FreeAddresses(ctx, db, prefix)
	if err != nil {
		return nil, err
	}
	return &ferrule.Display{
		Title: "Next free addresses in " + prefix.String(), Table: firstFree(in, "address", a.Next()),
		Note: fmt.Sprintf("%s free of %s usable: %s recorded, %s more in reserved or filled ranges.", a.Free, a.Usable, a.Recorded, a.InRanges),
	}, nil
}

func freePrefixes(ctx context.Context, db *query.DB, in freeInput) (*ferrule.Display, error) {
	prefix, err := space.FindPrefix(ctx, db, in.Prefix, in.VRF)
	if err != nil {
		return nil, err
	}
	if shortest, longest := prefix.Network.Bits()+1, prefix.Network.Addr().BitLen(); in.Length != 0 && (in.Length < shortest || in.Length > longest) {
		return nil, fmt.Errorf("inside %s, length is from %d to %d", prefix.Network, shortest, longest)
	}
	blocks, err := space.FreePrefixes(ctx, db, prefix)
	if err != nil {
		return nil, err
	}
	if in.Length == 0 {
		in.Count = cmp.Or(in.Count, maxFree)
		return &ferrule.Display{
			Title: "Free blocks in " + prefix.String(), Table: firstFree(in, "prefix", slices.Values(blocks.Free)),
			Note: fmt.Sprintf("%d free in all, each as large as it can be.", len(blocks.Free)),
		}, nil
	}
	return &ferrule.Display{
		Title: "Next free prefixes in " + prefix.String(), Table: firstFree(in, "prefix", blocks.Next(in.Length)),
		Note: fmt.Sprintf("There is room for %s of length /%d.", blocks.Count(in.Length), in.Length),
	}, nil
}

func freeVLANs(ctx context.Context, db *query.DB, in freeInput) (*ferrule.Display, error) {
	vlans, err := space.FreeVLANs(ctx, db, in.Group, in.Site)
	if err != nil {
		return nil, err
	}
	return &ferrule.Display{
		Title: "Next free VLAN IDs", Table: firstFree(in, "vid", slices.Values(vlans.Free)),
		Note: fmt.Sprintf("%d free of %d in %s.", len(vlans.Free), vlans.Size, vlans.Scope),
	}, nil
}

func freeUnits(ctx context.Context, db *query.DB, in freeInput) (*ferrule.Display, error) {
	racks, err := space.Racks(ctx, db, in.Rack, in.Site)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(racks, func(a, b *space.Rack) int { return cmp.Compare(b.Percent(), a.Percent()) })
	table := &ferrule.Table{Columns: []string{"site", "rack", "height", "percent_used", "free_units", "free_runs", "unplaced_devices"}, Rows: [][]any{}}
	for _, rack := range racks {
		var (
			free float64
			runs []string
		)
		for _, run := range rack.Free("") {
			free, runs = free+run.Height, append(runs, run.String())
		}
		table.Rows = append(table.Rows, []any{
			rack.Site, rack.Name, rack.Height, tenths(rack.Percent()), free, strings.Join(runs, ", "), strings.Join(rack.Unplaced(), ", "),
		})
	}
	return &ferrule.Display{Title: "Rack space", Note: "Fullest first. A free unit is unreserved and empty on both faces.", Table: table}, nil
}

func prefixUsage(ctx context.Context, db *query.DB, in freeInput) (*ferrule.Display, error) {
	usages, err := space.PrefixUsage(ctx, db, in.Prefix, in.VRF)
	if err != nil {
		return nil, err
	}
	table := &ferrule.Table{Columns: []string{"prefix", "vrf", "status", "percent_used", "used", "size"}, Rows: [][]any{}}
	for _, u := range usages {
		// The counts are text because an IPv6 prefix outgrows any number type.
		table.Rows = append(table.Rows, []any{u.Network.String(), cmp.Or(u.VRF, space.Global), u.Status, tenths(u.Percent()), u.Used.String(), u.Size.String()})
	}
	return &ferrule.Display{Title: "Prefix utilisation", Note: "Fullest first. A container counts its child prefixes, and any other its addresses.", Table: table}, nil
}

func tenths(x float64) float64 { return math.Round(x*10) / 10 }
