package space

import (
	"math/big"
	"net/netip"
	"sort"

	"go4.org/netipx"
)

// inside returns the items whose address is in a network, of items sorted by it.
func inside[T any](sorted []T, network netip.Prefix, address func(T) netip.Addr) []T {
	all := netipx.RangeOfPrefix(network)
	from := sort.Search(len(sorted), func(i int) bool { return !address(sorted[i]).Less(all.From()) })
	to := sort.Search(len(sorted), func(i int) bool { return all.To().Less(address(sorted[i])) })
	return sorted[from:to]
}

// without returns what is left of a range once others are taken out.
func without(all netipx.IPRange, taken ...[]netipx.IPRange) *netipx.IPSet {
	var b netipx.IPSetBuilder
	b.AddRange(all)
	for _, ranges := range taken {
		for _, r := range ranges {
			b.RemoveRange(r)
		}
	}
	set, _ := b.IPSet() // it only reports the invalid ranges that it ignored
	return set
}

// size counts the addresses in ranges that do not overlap.
func size(ranges ...netipx.IPRange) *big.Int {
	n := big.NewInt(int64(len(ranges)))
	for _, r := range ranges {
		n.Add(n, new(big.Int).SetBytes(r.To().AsSlice()))
		n.Sub(n, new(big.Int).SetBytes(r.From().AsSlice()))
	}
	return n
}

// covered counts the addresses of a range that others cover.
func covered(all netipx.IPRange, taken ...[]netipx.IPRange) *big.Int {
	return new(big.Int).Sub(size(all), size(without(all, taken...).Ranges()...))
}
