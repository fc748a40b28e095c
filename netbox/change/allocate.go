package change

import (
	"context"
	"fmt"
	"net/netip"
	"net/url"
	"slices"

	"go4.org/netipx"

	"github.com/ferrule/ferrule/netbox/space"
)

// A pool is where an allocation was made. The value is chosen at once and
// created like any other, because NetBox's own allocators would pick one that
// nobody reviewed, perhaps in a reserved range.
type pool struct {
	Label string `json:"label"`
	Bits  int    `json:"bits,omitempty"` // of the parent prefix
}

// allocate adds the first free address, prefix or VLAN ID to o.
func (p *planner) allocate(ctx context.Context, o *op, step Step) error {
	kind, ok := map[string][3]string{
		"ip_addresses": {"prefixes", "address", "vrf"},
		"prefixes":     {"prefixes", "prefix", "vrf"},
		"vlans":        {"vlan_groups", "vid", "group"},
	}[o.Table]
	_, hasValue := o.Set[kind[1]]
	_, hasScope := o.Set[kind[2]]
	switch {
	case !ok:
		return invalidf("only ip_addresses, prefixes and vlans can be allocated")
	case step.From == nil || (step.Length != 0) != (o.Table == "prefixes"):
		return invalidf("allocate needs from, and for a prefix alone, length")
	case hasValue || hasScope:
		return invalidf("%s and %s follow from the allocation, so leave them out", kind[1], kind[2])
	}
	t, err := p.table(kind[0])
	if err != nil {
		return err
	}
	from, err := p.object(ctx, t, step.From)
	if err != nil {
		return fmt.Errorf("from: %w", err)
	}
	k := key{t.Name, from.id}
	live, err := p.read(ctx, []key{k})
	if err != nil {
		return err
	}
	var parent state
	if live[k] != nil {
		parent = live[k].State
	}
	for _, earlier := range p.ops {
		if earlier.key == k {
			parent = parent.with(earlier.Set)
		}
	}
	o.Pool = &pool{Label: mention(from.label, from.id)}
	var chosen any
	if o.Table == "vlans" {
		o.Set["group"] = from.value()
		chosen, err = p.freeVID(ctx, o, from, parent)
	} else {
		if !blank(parent["vrf"].Data) {
			o.Set["vrf"] = parent["vrf"]
		}
		chosen, err = p.freeNetwork(ctx, o, from, parent, step.Length)
	}
	if err == nil && chosen == nil {
		err = invalidf("%s has no room left for it", o.Pool.Label)
	}
	o.Set[kind[1]] = value{Data: chosen}
	return err
}

// siblings returns a field of what earlier steps put in the same VRF or group as o.
func (p *planner) siblings(o *op, name, scope string) (values []string) {
	for _, earlier := range p.ops {
		if earlier.Table == o.Table && idOf(earlier.Set[scope].Data) == idOf(o.Set[scope].Data) {
			values = append(values, earlier.Set[name].String())
		}
	}
	return values
}

func (p *planner) freeNetwork(ctx context.Context, o *op, from ref, parent state, length int) (any, error) {
	network, err := netip.ParsePrefix(parent["prefix"].String())
	if err != nil {
		return nil, invalidf("%s is gone", from.label)
	}
	o.Pool.Bits = network.Bits()
	prefix := &space.Prefix{ID: from.id, Network: network, VRFID: idOf(parent["vrf"].Data), Status: parent["status"].String(), IsPool: parent["is_pool"].Data == true}
	if parent["mark_utilized"].Data == true {
		return nil, invalidf("%s is marked as fully utilised", o.Pool.Label)
	}
	if o.Table == "prefixes" {
		return p.freePrefix(ctx, o, prefix, length)
	}
	var taken netipx.IPSetBuilder
	for _, text := range p.siblings(o, "address", "vrf") {
		if address, err := netip.ParsePrefix(text); err == nil {
			taken.Add(address.Addr())
		}
	}
	for _, earlier := range p.ops {
		start, _ := netip.ParsePrefix(earlier.Set["start_address"].String())
		if end, err := netip.ParsePrefix(earlier.Set["end_address"].String()); err == nil && start.IsValid() {
			taken.AddRange(netipx.IPRangeFrom(start.Addr(), end.Addr()))
		}
	}
	planned, _ := taken.IPSet() // NetBox refuses a backward range itself
	free, err := space.FreeAddresses(ctx, p.DB, prefix)
	if err != nil {
		return nil, err
	}
	for address := range free.Next() {
		if !planned.Contains(address.Addr()) {
			return address.String(), nil
		}
	}
	return nil, nil
}

func (p *planner) freePrefix(ctx context.Context, o *op, parent *space.Prefix, length int) (any, error) {
	if n := parent.Network; length <= n.Bits() || length > n.Addr().BitLen() {
		return nil, invalidf("a /%d does not fit inside %s", length, n)
	}
	blocks, err := space.FreePrefixes(ctx, p.DB, parent)
	if err != nil {
		return nil, err
	}
	var room netipx.IPSetBuilder
	for _, block := range blocks.Free {
		room.AddPrefix(block)
	}
	for _, text := range p.siblings(o, "prefix", "vrf") {
		if planned, err := netip.ParsePrefix(text); err == nil && planned.Bits() > parent.Network.Bits() {
			room.RemovePrefix(planned)
		}
	}
	free, err := room.IPSet()
	for _, block := range free.Prefixes() {
		if block.Bits() <= length {
			return netip.PrefixFrom(block.Addr(), length).String(), err
		}
	}
	return nil, err
}

func (p *planner) freeVID(ctx context.Context, o *op, from ref, group state) (any, error) {
	ranges := [][2]int64{{1, 4094}}
	if given := group["vid_ranges"].Data; !blank(given) && recode(given, &ranges) != nil {
		return nil, invalidf("vid_ranges of %s is not a list of pairs", from.label)
	}
	taken := p.siblings(o, "vid", "group")
	var site int64
	if group["scope_type"].Data == "dcim.site" {
		site = idOf(group["scope_id"].Data)
	}
	// By id, because the group may not exist yet and its name need not be unique.
	used, err := p.DB.Query(ctx, fmt.Sprintf("SELECT vid FROM vlans WHERE group_id = %d UNION SELECT vid FROM vlans WHERE site_id = %d", max(from.id, 0), max(site, 0)), nil)
	if err != nil {
		return nil, err
	}
	for _, row := range used.Rows {
		taken = append(taken, fmt.Sprint(row[0]))
	}
	for _, r := range ranges {
		for vid := r[0]; vid <= min(r[1], 4094); vid++ {
			if !slices.Contains(taken, fmt.Sprint(vid)) {
				return number(vid), nil
			}
		}
	}
	return nil, nil
}

// rival names something that others have made where an allocation lies, if
// anything. mine is the allocation's own id, once it has one.
func (s *server) rival(ctx context.Context, r *record, t *task, mine int64) (string, error) {
	name, scope, filters := "prefix", "vrf", []string{"within_include", "contains"}
	switch t.Table {
	case "ip_addresses":
		name, filters = "address", []string{"address"}
	case "vlans":
		name, scope, filters = "vid", "group", []string{"vid"}
	}
	want := t.Set[name].String()
	network, _ := netip.ParsePrefix(want)
	if name == "address" {
		want = network.Addr().String() // under any mask
	}
	for _, filter := range filters {
		rows, err := s.client.All(ctx, t.fields.table, url.Values{"fields": {"id,display," + name + "," + scope}, filter: {want}})
		if err != nil {
			return "", err
		}
		for _, row := range rows {
			o := t.fields.object(row)
			other, _ := netip.ParsePrefix(o.State[name].String())
			clash := map[string]bool{
				"vid":     o.State[name].String() == want,
				"address": other.Addr() == network.Addr(),
				"prefix":  other.Overlaps(network) && other.Bits() > t.Pool.Bits,
			}[name]
			if clash && o.ID != mine && r.latest[key{t.Table, o.ID}] == nil && idOf(o.State[scope].Data) == idOf(t.Set[scope].Data) {
				return t.Table + " " + mention(o.Label, o.ID), nil
			}
		}
	}
	return "", nil
}
