// Package space finds room in NetBox: free addresses, prefixes, VLAN IDs and
// rack units, and how full prefixes and racks are. It reserves nothing.
//
// Addresses are handled as ranges, so the work depends on the number of
// records and never on the size of a prefix.
package space

import (
	"context"
	"fmt"
	"iter"
	"math/big"
	"net/netip"
	"slices"
	"strings"

	"go4.org/netipx"

	"github.com/ferrule/ferrule/netbox/internal/lookup"
	"github.com/ferrule/ferrule/netbox/query"
)

// A Prefix is a prefix as NetBox records it.
type Prefix struct {
	ID           int64
	Network      netip.Prefix
	VRFID        int64 // zero in the global table
	VRF, RD      string
	Status       string
	IsPool       bool
	MarkUtilized bool
}

// Global names the table of the prefixes that are in no VRF.
const Global = "global"

const selectPrefixes = `SELECT p.id, p.prefix, p.vrf_id, v.name, v.rd, p.status, p.is_pool, p.mark_utilized
	FROM prefixes p LEFT JOIN vrfs v ON v.id = p.vrf_id `

func (p *Prefix) String() string { return fmt.Sprintf("%s in %s", p.Network, p.table()) }

func (p *Prefix) table() string {
	if p.VRFID == 0 {
		return "the global table"
	}
	return "VRF " + p.VRF
}

// in reports whether p is in the VRF with a name, route distinguisher or #id.
func (p *Prefix) in(vrf string) bool {
	id, isID := lookup.ID(vrf)
	return vrf == "" || isID && id == p.VRFID || vrf == p.RD || strings.EqualFold(vrf, p.VRF) || p.VRFID == 0 && strings.EqualFold(vrf, Global)
}

func parsePrefix(text string) (netip.Prefix, error) {
	p, err := netip.ParsePrefix(strings.TrimSpace(text))
	if err != nil {
		return p, fmt.Errorf("%q is not a prefix such as 10.0.0.0/24 or 2001:db8::/48", text)
	}
	return p.Masked(), nil
}

// FindPrefix returns a recorded prefix. vrf is a name, a route distinguisher or
// [Global], and may be empty if only one VRF has the prefix.
func FindPrefix(ctx context.Context, db *query.DB, prefix, vrf string) (*Prefix, error) {
	network, err := parsePrefix(prefix)
	if err != nil {
		return nil, err
	}
	all, err := lookup.Rows[Prefix](ctx, db, selectPrefixes+"WHERE p.prefix = ? ORDER BY p.id", network.String())
	if err != nil {
		return nil, err
	}
	var found []*Prefix
	var tables []string
	for _, p := range all {
		tables = append(tables, fmt.Sprintf("%s (#%d)", p.table(), p.VRFID))
		if p.in(vrf) {
			found = append(found, p)
		}
	}
	switch where := strings.Join(tables, ", "); {
	case len(all) == 0:
		return nil, fmt.Errorf("NetBox has no prefix %s", network)
	case len(found) == 0:
		return nil, fmt.Errorf("%s is not in VRF %q, but in %s", network, vrf, where)
	case slices.ContainsFunc(found, func(p *Prefix) bool { return p.VRFID != found[0].VRFID }):
		return nil, fmt.Errorf("%s is in %s: name the VRF, or %q", network, where, Global)
	}
	return found[0], nil
}

// usable leaves out the addresses that name the network and its broadcast.
func (p *Prefix) usable() netipx.IPRange {
	all := netipx.RangeOfPrefix(p.Network)
	switch {
	case p.IsPool, p.Network.Addr().BitLen()-p.Network.Bits() < 2:
		return all
	case p.Network.Addr().Is4():
		return netipx.IPRangeFrom(all.From().Next(), all.To().Prev())
	}
	return netipx.IPRangeFrom(all.From().Next(), all.To())
}

// Blocks is the part of a prefix that no smaller prefix of its VRF takes.
type Blocks struct {
	// Free holds the largest blocks that make it up, in order.
	Free []netip.Prefix
}

// FreePrefixes returns the room for more prefixes in p.
func FreePrefixes(ctx context.Context, db *query.DB, p *Prefix) (*Blocks, error) {
	inside, err := readPrefixes(ctx, db, p.Network)
	if err != nil {
		return nil, err
	}
	return &Blocks{without(netipx.RangeOfPrefix(p.Network), p.children(inside)).Prefixes()}, nil
}

// Next yields the free prefixes of a length, lowest first. There may be
// billions, so stop when you have enough.
func (b *Blocks) Next(bits int) iter.Seq[netip.Prefix] {
	return func(yield func(netip.Prefix) bool) {
		for _, block := range b.Free {
			p := netip.PrefixFrom(block.Addr(), bits)
			for ; p.IsValid() && bits >= block.Bits() && block.Contains(p.Addr()); p = netip.PrefixFrom(netipx.PrefixLastIP(p).Next(), bits) {
				if !yield(p) {
					return
				}
			}
		}
	}
}

// Count returns how many prefixes [Blocks.Next] yields.
func (b *Blocks) Count(bits int) *big.Int {
	n := new(big.Int)
	for _, block := range b.Free {
		if bits >= block.Bits() && bits <= block.Addr().BitLen() {
			n.Add(n, new(big.Int).Lsh(big.NewInt(1), uint(bits-block.Bits())))
		}
	}
	return n
}

// readPrefixes returns the prefixes within a network, or all for the zero one,
// sorted by address and then length.
func readPrefixes(ctx context.Context, db *query.DB, within netip.Prefix) ([]*Prefix, error) {
	prefixes, err := lookup.Rows[Prefix](ctx, db, selectPrefixes+whereWithin("p.prefix", within))
	slices.SortFunc(prefixes, func(a, b *Prefix) int { return a.Network.Compare(b.Network) })
	return prefixes, err
}

func whereWithin(column string, network netip.Prefix) string {
	if !network.IsValid() {
		return ""
	}
	return fmt.Sprintf("WHERE ip_within(%s, '%s')", column, network)
}

// children picks the smaller prefixes of p's VRF from sorted ones.
func (p *Prefix) children(sorted []*Prefix) (taken []netipx.IPRange) {
	for _, child := range inside(sorted, p.Network, func(c *Prefix) netip.Addr { return c.Network.Addr() }) {
		if child.VRFID == p.VRFID && child.Network.Bits() > p.Network.Bits() {
			taken = append(taken, netipx.RangeOfPrefix(child.Network))
		}
	}
	return taken
}
