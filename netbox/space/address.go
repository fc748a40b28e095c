package space

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"math/big"
	"net/netip"
	"slices"
	"strings"

	"go4.org/netipx"
	"golang.org/x/sync/errgroup"

	"github.com/ferrule/ferrule/netbox/internal/lookup"
	"github.com/ferrule/ferrule/netbox/query"
)

// Addresses accounts for every usable address of a prefix: Usable is the sum of
// the other three counts.
type Addresses struct {
	Usable   *big.Int
	Recorded *big.Int // as an IP address, with any status
	InRanges *big.Int // not recorded, but in a range that is reserved, or marked populated or utilised
	Free     *big.Int

	bits int
	free []netipx.IPRange
}

// FreeAddresses returns the room for more addresses in p. Unlike NetBox's
// available-ips, it never offers one from a reserved range.
func FreeAddresses(ctx context.Context, db *query.DB, p *Prefix) (*Addresses, error) {
	records, err := readRecords(ctx, db, p.Network)
	if err != nil {
		return nil, err
	}
	return records.addresses(p), nil
}

// Next yields the free addresses, lowest first, with the prefix's length. There
// may be billions, so stop when you have enough.
func (a *Addresses) Next() iter.Seq[netip.Prefix] {
	return func(yield func(netip.Prefix) bool) {
		for _, r := range a.free {
			for addr := r.From(); r.Contains(addr); addr = addr.Next() {
				if !yield(netip.PrefixFrom(addr, a.bits)) {
					return
				}
			}
		}
	}
}

// Usage is how full a prefix is, counted as NetBox's own pages do: a container
// by its child prefixes, any other by its addresses and utilised ranges.
type Usage struct {
	*Prefix
	Used, Size *big.Int
}

// Percent returns Used as a share of Size.
func (u Usage) Percent() float64 {
	share, _ := new(big.Rat).SetFrac(u.Used, u.Size).Float64()
	return 100 * share
}

// PrefixUsage returns the usage of the prefixes within a network, fullest
// first. An empty network or vrf means any.
func PrefixUsage(ctx context.Context, db *query.DB, network, vrf string) ([]Usage, error) {
	var within netip.Prefix
	var err error
	if network != "" {
		if within, err = parsePrefix(network); err != nil {
			return nil, err
		}
	}
	prefixes, err := readPrefixes(ctx, db, within)
	if err != nil {
		return nil, err
	}
	if vrf != "" && !slices.ContainsFunc(prefixes, func(p *Prefix) bool { return p.in(vrf) }) {
		return nil, fmt.Errorf("no prefix there is in a VRF called %q", vrf)
	}
	records, err := readRecords(ctx, db, within)
	if err != nil {
		return nil, err
	}
	var usage []Usage
	for _, p := range prefixes {
		if !p.in(vrf) {
			continue
		}
		all, taken := p.usable(), records.hostsOf(p)
		switch {
		case p.MarkUtilized:
			taken = []netipx.IPRange{all}
		case p.Status == "container":
			all, taken = netipx.RangeOfPrefix(p.Network), p.children(prefixes)
		default:
			taken = append(taken, records.rangesOf(p, func(r *ipRange) bool { return r.Utilized })...)
		}
		usage = append(usage, Usage{p, covered(all, taken), size(all)})
	}
	slices.SortStableFunc(usage, func(a, b Usage) int { return cmp.Compare(b.Percent(), a.Percent()) })
	return usage, nil
}

// records are the addresses of a network, sorted, and every range.
type records struct {
	hosts  []*host
	ranges []*ipRange
}

type host struct {
	Address netip.Addr
	VRF     int64
}

type ipRange struct {
	From, To                      netip.Addr
	VRF                           int64
	Reserved, Populated, Utilized bool
}

func readRecords(ctx context.Context, db *query.DB, within netip.Prefix) (*records, error) {
	cat, err := db.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	r := new(records)
	g, ctx := errgroup.WithContext(ctx)
	g.Go(func() (err error) {
		where := whereWithin("address", within)
		if within.IsValid() && within.Bits() > 0 {
			// ip_within would take 10.0.0.0/16 for a network too large for
			// 10.0.0.0/24, though its host is that prefix's first address.
			where = fmt.Sprintf("%s UNION ALL SELECT host(address), vrf_id FROM ip_addresses WHERE address IN (%s)", where, wider(within))
		}
		r.hosts, err = lookup.Rows[host](ctx, db, "SELECT host(address), vrf_id FROM ip_addresses "+where)
		slices.SortFunc(r.hosts, func(a, b *host) int { return a.Address.Compare(b.Address) })
		return err
	})
	g.Go(func() (err error) {
		// NetBox has no filter for the ranges that overlap a prefix.
		r.ranges, err = lookup.Rows[ipRange](ctx, db, fmt.Sprintf(
			"SELECT host(start_address), host(end_address), vrf_id, status = 'reserved', %s, mark_utilized FROM ip_ranges",
			lookup.Optional(cat, "ip_ranges", "mark_populated", "0")))
		return err
	})
	return r, g.Wait()
}

// wider lists, for SQL, the larger networks that start where p does.
func wider(p netip.Prefix) string {
	var list []string
	for bits := p.Bits() - 1; bits > 0 && netip.PrefixFrom(p.Addr(), bits).Masked().Addr() == p.Addr(); bits-- {
		list = append(list, fmt.Sprintf("'%s/%d'", p.Addr(), bits))
	}
	return strings.Join(list, ", ")
}

// hostsOf follows NetBox: a global container holds the addresses of every VRF.
func (r *records) hostsOf(p *Prefix) (taken []netipx.IPRange) {
	for _, h := range inside(r.hosts, p.Network, func(h *host) netip.Addr { return h.Address }) {
		if h.VRF == p.VRFID || p.VRFID == 0 && p.Status == "container" {
			taken = append(taken, netipx.IPRangeFrom(h.Address, h.Address))
		}
	}
	return taken
}

func (r *records) rangesOf(p *Prefix, counts func(*ipRange) bool) (taken []netipx.IPRange) {
	all := netipx.RangeOfPrefix(p.Network)
	for _, each := range r.ranges {
		if span := netipx.IPRangeFrom(each.From, each.To); each.VRF == p.VRFID && counts(each) && span.Overlaps(all) {
			taken = append(taken, span)
		}
	}
	return taken
}

func (r *records) addresses(p *Prefix) *Addresses {
	all, hosts := p.usable(), r.hostsOf(p)
	held := r.rangesOf(p, func(r *ipRange) bool { return r.Reserved || r.Populated || r.Utilized })
	a := &Addresses{Usable: size(all), Recorded: covered(all, hosts), bits: p.Network.Bits(), free: without(all, hosts, held).Ranges()}
	a.Free = size(a.free...)
	a.InRanges = new(big.Int).Sub(covered(all, hosts, held), a.Recorded)
	return a
}
