package query

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/netip"
	"slices"
	"strings"

	"github.com/ncruces/go-sqlite3"
)

func registerFunctions(conn *sqlite3.Conn) error {
	const pure = sqlite3.DETERMINISTIC | sqlite3.INNOCUOUS
	network := func(name string, args int, f func(sqlite3.Context, netip.Prefix, netip.Prefix)) error {
		return conn.CreateFunction(name, args, pure, func(ctx sqlite3.Context, arg ...sqlite3.Value) {
			var p [2]netip.Prefix
			for i := range arg {
				text := arg[i].Text()
				if text == "" {
					return // NULL
				}
				var ok bool
				if p[i], ok = parseNetwork(text); !ok {
					ctx.ResultError(fmt.Errorf("%q is not an IP address or prefix", text))
					return
				}
			}
			f(ctx, p[0], p[1])
		})
	}
	return errors.Join(
		network("ip_within", 2, func(ctx sqlite3.Context, a, b netip.Prefix) { ctx.ResultBool(within(a, b)) }),
		network("masklen", 1, func(ctx sqlite3.Context, p, _ netip.Prefix) { ctx.ResultInt(p.Bits()) }),
		network("host", 1, func(ctx sqlite3.Context, p, _ netip.Prefix) { ctx.ResultText(p.Addr().String()) }),
		network("family", 1, func(ctx sqlite3.Context, p, _ netip.Prefix) {
			if p.Addr().Is4() {
				ctx.ResultInt(4)
			} else {
				ctx.ResultInt(6)
			}
		}),
		network("ip_count", 1, func(ctx sqlite3.Context, p, _ netip.Prefix) {
			if free := p.Addr().BitLen() - p.Bits(); free < 63 {
				ctx.ResultInt64(1 << free)
			} else {
				ctx.ResultFloat(math.Ldexp(1, free))
			}
		}),
		// These three serve rewritten statements.
		network("ip_first", 1, func(ctx sqlite3.Context, p, _ netip.Prefix) { ctx.ResultText(p.Masked().Addr().String() + "/0") }),
		network("ip_last", 1, func(ctx sqlite3.Context, p, _ netip.Prefix) { ctx.ResultText(lastAddress(p).String()) }),
		conn.CreateFunction("ip_parents", 1, pure, parents),
		conn.CreateFunction("has", 2, pure, has),
		conn.CreateCollation("ip", compareNetworks),
		conn.CreateCollation("natsort", compareNaturally),
	)
}

// parseNetwork reads a prefix, an address with its mask length, or a bare address.
func parseNetwork(s string) (netip.Prefix, bool) {
	if strings.Contains(s, "/") {
		p, err := netip.ParsePrefix(s)
		return p, err == nil
	}
	addr, err := netip.ParseAddr(s)
	return netip.PrefixFrom(addr, addr.BitLen()), err == nil
}

// within reports whether a lies in outer. A network such as 10.0.0.0/16 must
// fit whole, while for an address such as 10.0.0.5/16 only the host counts.
// Both ends of a point-to-point link are addresses.
func within(a, outer netip.Prefix) bool {
	isNetwork := a == a.Masked() && a.Bits() < a.Addr().BitLen()-1
	return outer.Contains(a.Addr()) && (!isNetwork || a.Bits() >= outer.Bits())
}

func lastAddress(p netip.Prefix) netip.Addr {
	b := p.Addr().AsSlice()
	for bit := p.Bits(); bit < 8*len(b); bit++ {
		b[bit/8] |= 0x80 >> (bit % 8)
	}
	addr, _ := netip.AddrFromSlice(b)
	return addr
}

// parents returns a JSON array of every prefix that holds an address. For
// anything else it holds null, so that ip_within decides the outcome.
func parents(ctx sqlite3.Context, arg ...sqlite3.Value) {
	p, ok := parseNetwork(arg[0].Text())
	if !ok {
		ctx.ResultText("[null]")
		return
	}
	list := []byte{'['}
	for bits := range p.Addr().BitLen() + 1 {
		list = append(netip.PrefixFrom(p.Addr(), bits).Masked().AppendTo(append(list, '"')), '"', ',')
	}
	list[len(list)-1] = ']'
	ctx.ResultRawText(list)
}

// has reports whether a JSON array holds a value.
func has(ctx sqlite3.Context, arg ...sqlite3.Value) {
	if arg[1].Type() == sqlite3.NULL {
		return
	}
	var items []any
	if arg[0].Type() != sqlite3.NULL {
		dec := json.NewDecoder(strings.NewReader(arg[0].Text()))
		dec.UseNumber()
		if dec.Decode(&items) != nil {
			ctx.ResultError(fmt.Errorf("has: %q is not a JSON array", arg[0].Text()))
			return
		}
	}
	want := arg[1].Text()
	ctx.ResultBool(slices.ContainsFunc(items, func(item any) bool { return item == want || item == json.Number(want) }))
}

// compareNetworks orders IPv4 before IPv6 before other text.
func compareNetworks(a, b []byte) int {
	p, okA := parseNetwork(string(a))
	q, okB := parseNetwork(string(b))
	switch {
	case okA && okB:
		return cmp.Or(p.Addr().Compare(q.Addr()), p.Bits()-q.Bits())
	case okA:
		return -1
	case okB:
		return 1
	}
	return bytes.Compare(a, b)
}

// compareNaturally orders runs of digits by value: eth2 before eth10.
func compareNaturally(a, b []byte) int {
	const digits = "0123456789"
	x, y := a, b
	for len(x) > 0 && len(y) > 0 {
		restX, restY := bytes.TrimLeft(x, digits), bytes.TrimLeft(y, digits)
		if len(restX) == len(x) || len(restY) == len(y) {
			if x[0] != y[0] {
				return cmp.Compare(x[0], y[0])
			}
			x, y = x[1:], y[1:]
			continue
		}
		m, n := bytes.TrimLeft(x[:len(x)-len(restX)], "0"), bytes.TrimLeft(y[:len(y)-len(restY)], "0")
		if order := cmp.Or(len(m)-len(n), bytes.Compare(m, n)); order != 0 {
			return order
		}
		x, y = restX, restY
	}
	return cmp.Or(len(x)-len(y), bytes.Compare(a, b))
}
