package cabling

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/render"
	"github.com/ferrule/ferrule/netbox/internal/lookup"
	"github.com/ferrule/ferrule/netbox/query"
)

// A network is the devices of some sites, and the paths from their interfaces.
type network struct {
	devices []*Owner
	local   map[int64]*Owner
	paths   []*Path // each once
}

func (p *plant) network(sites []int64) *network {
	n := &network{local: map[int64]*Owner{}}
	var ports []*Port
	for _, site := range sites {
		for _, d := range p.atSite.all(site) {
			n.devices, n.local[d.ID] = append(n.devices, d), d
			ports = append(ports, p.cabled(d.ID, typeInterface)...)
		}
	}
	n.paths = p.through(ports)
	return n
}

// far returns what a path leads to, and whether that is outside the network. A
// path that ends in a panel leads nowhere.
func (n *network) far(path *Path) (o *Owner, outside bool) {
	switch {
	case path.Beyond != nil:
		return path.Beyond, true
	case path.To.Type == typeCircuitEnd: // many record only their own end of a circuit
		return path.To.Owner, true
	case path.Stops != "":
		return nil, false
	}
	return path.To.Owner, n.local[path.To.OwnerID] == nil
}

// forwards guesses from its role whether a device passes traffic on, which
// NetBox does not record. A server with two uplinks is no path between them.
func forwards(d *Owner) bool {
	role := strings.ToLower(d.Role)
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(role, word) })
	}
	return has("switch", "router", "leaf") || !has("server", "storage", "hypervisor", "compute", "host", "pdu", "console")
}

// A route is a way from a device to the outside.
type route struct {
	name       string
	next       *route
	hops       int
	management bool // it starts at a management-only interface
}

func (r *route) String() string {
	if r.next == nil {
		return r.name
	}
	return r.name + " → " + r.next.String()
}

// routes finds each device's shortest way out of the network, or to one of
// roots, over the paths and devices that usable and up accept.
func (n *network) routes(roots []*Owner, usable func(*Path) bool, up func(*Owner) bool) map[int64]*route {
	type link struct {
		to                     *Owner
		management, oneWayOnly bool
	}
	found, links := map[int64]*route{}, map[int64][]link{}
	var queue []*Owner
	reach := func(d *Owner, next *route, management, passesOn bool) {
		if old := found[d.ID]; !up(d) || old != nil && (management || !old.management) {
			return
		}
		found[d.ID] = &route{name: d.Name, next: next, management: management}
		if next != nil {
			found[d.ID].hops = next.hops + 1
		}
		if passesOn && !management {
			queue = append(queue, d)
		}
	}
	for _, d := range roots {
		reach(d, nil, false, true)
	}
	for _, path := range n.paths {
		from := path.From
		switch far, outside := n.far(path); {
		case far == nil || !usable(path):
		case outside && (far.Type != typeDevice || up(far) && forwards(far) && !path.To.Management):
			reach(from.Owner, &route{name: far.Name}, from.Management, forwards(from.Owner))
		case !outside:
			links[from.OwnerID] = append(links[from.OwnerID], link{far, path.To.Management, from.Management})
			links[far.ID] = append(links[far.ID], link{from.Owner, from.Management, path.To.Management})
		}
	}
	// Few people record the cables of a stack.
	stacks := map[int64][]link{}
	for _, d := range n.devices {
		if d.ChassisID != 0 {
			stacks[d.ChassisID] = append(stacks[d.ChassisID], link{to: d})
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		d := queue[0]
		for _, l := range slices.Concat(links[d.ID], stacks[d.ChassisID]) {
			if !l.oneWayOnly {
				reach(l.to, found[d.ID], l.management, forwards(l.to))
			}
		}
	}
	return found
}

// roots returns a stand-in for the outside in each part of the network that has
// no way out to begin with: a device in the largest piece that a failure leaves.
func (n *network) roots(before, after func(roots []*Owner) map[int64]*route) (roots []*Owner) {
	reached, size := before(nil), map[int64]int{}
	var candidates []*Owner
	for _, d := range n.devices {
		if reached[d.ID] != nil || !forwards(d) || size[d.ID] > 0 {
			continue
		}
		piece := after([]*Owner{d})
		if piece[d.ID] != nil {
			candidates = append(candidates, d)
			for id := range piece {
				size[id] = max(size[id], len(piece))
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b *Owner) int { return size[b.ID] - size[a.ID] })
	for _, d := range candidates {
		if reached[d.ID] == nil {
			roots = append(roots, d)
			reached = before(roots)
		}
	}
	return roots
}

// Topology draws a site's devices and the links between their interfaces, past
// patch panels. What is outside the site comes first.
func Topology(ctx context.Context, db *query.DB, site string) (*ferrule.Display, error) {
	p, err := newPlant(ctx, db)
	if err != nil {
		return nil, err
	}
	found, err := lookup.Site.Find(ctx, db, site, 0)
	if err != nil {
		return nil, err
	}
	var n *network
	if err := p.settle(ctx, func() { n = p.network([]int64{found.ID}) }); err != nil {
		return nil, err
	}
	everything := func(roots []*Owner) map[int64]*route {
		return n.routes(roots, func(*Path) bool { return true }, func(*Owner) bool { return true })
	}
	routes := everything(n.roots(everything, everything))

	g := &drawing{plant: p}
	linked := map[int64]bool{}
	node := func(o *Owner, outside bool) string {
		detail, rank := o.Role, 0
		if !outside {
			linked[o.ID] = true
			if r := routes[o.ID]; r != nil {
				rank = r.hops
			}
		} else if o.Site != "" {
			detail += " at " + o.Site
		}
		if o.Status != "" && o.Status != "active" {
			detail += ", " + o.Status
		}
		return g.node(o, "", detail, rank)
	}
	var pairs [][2]string
	between, dangling := map[[2]string][]*Path{}, 0
	for _, path := range n.paths {
		far, outside := n.far(path)
		if far == nil {
			dangling++
			continue
		}
		pair := [2]string{node(path.From.Owner, false), node(far, outside)}
		if reverse := [2]string{pair[1], pair[0]}; between[reverse] != nil {
			pair = reverse
		}
		if between[pair] == nil {
			pairs = append(pairs, pair)
		}
		between[pair] = append(between[pair], path)
	}
	for _, pair := range pairs {
		g.edge(pair[0], pair[1], describeLinks(between[pair]))
	}
	note := fmt.Sprintf("%s with %s.", render.Count(len(linked), "device"), render.Count(len(n.paths)-dangling, "link"))
	if rest := len(n.devices) - len(linked); rest > 0 {
		note += fmt.Sprintf(" Not drawn: %s with no link, such as patch panels.", render.Count(rest, "device"))
	}
	if dangling > 0 {
		note += fmt.Sprintf(" Not drawn: %s.", render.Count(dangling, "incomplete path"))
	}
	return &ferrule.Display{Title: "Topology of " + found.Name, Note: note, Graph: &g.Graph}, nil
}

func describeLinks(paths []*Path) string {
	var parts []string
	inactive := 0
	for _, path := range paths {
		if path.Inactive() != "" {
			inactive++
		}
		for _, port := range path.Ports() {
			if port.Type == typeCircuitEnd && !slices.Contains(parts, port.Owner.Name) {
				parts = append(parts, port.Owner.Name)
			}
		}
	}
	if len(paths) > 1 {
		parts = append(parts, render.Count(len(paths), "link"))
	}
	if inactive > 0 {
		parts = append(parts, fmt.Sprint(inactive, " inactive"))
	}
	return strings.Join(parts, ", ")
}
