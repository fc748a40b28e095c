package cabling

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/netbox/query"
)

// A Trace is the paths that use something.
type Trace struct {
	Subject string
	Paths   []*Path

	plant *plant
}

// Follow returns every end-to-end path that starts at a target or runs through
// it. Cabling that reaches no equipment is followed as far as it goes.
func Follow(ctx context.Context, db *query.DB, target Target) (*Trace, error) {
	p, err := newPlant(ctx, db)
	if err != nil {
		return nil, err
	}
	s, err := p.find(ctx, target)
	if err != nil {
		return nil, err
	}
	t := &Trace{Subject: s.title, plant: p}
	if err := p.settle(ctx, func() { t.Paths = p.through(s.ports()) }); err != nil || len(t.Paths) > 0 {
		return t, err
	}
	return t, p.settle(ctx, func() {
		t.Paths = nil
		for _, port := range s.ports() {
			t.Paths = append(t.Paths, p.trace(port)...)
		}
	})
}

// FarEnd names where the path ends.
func (p *Path) FarEnd() string {
	if p.Beyond != nil {
		return p.Beyond.Name
	}
	return p.To.String()
}

// Via names the panels and circuits on the way.
func (p *Path) Via() string {
	var names []string
	for _, port := range p.Ports()[1:] {
		switch {
		case port.Type == typeCircuitEnd:
			names = append(names, "circuit "+port.Owner.Name)
		case port.passesThrough():
			names = append(names, port.Owner.Name)
		}
	}
	return strings.Join(slices.Compact(names), ", ")
}

// State says whether the path is complete and in service, and if not why.
func (p *Path) State() string {
	if p.Stops != "" {
		return "incomplete: " + p.Stops
	} else if why := p.Inactive(); why != "" {
		return "inactive: " + why
	}
	return "connected"
}

// Table has a row for each path.
func (t *Trace) Table() *ferrule.Table {
	table := &ferrule.Table{Columns: []string{"device", "port", "far_device", "far_port", "via", "state"}}
	for _, path := range t.Paths {
		far, port, portLink := path.To.Owner, path.To.Name, t.plant.link(path.To.Type, path.To.ID)
		if path.Beyond != nil {
			far, port, portLink = path.Beyond, "", ""
		} else if path.To.key() == path.From.key() {
			far, port, portLink = new(Owner), "", ""
		}
		from := path.From
		table.Rows = append(table.Rows, []any{from.Owner.Name, from.Name, far.Name, port, path.Via(), path.State()})
		table.Links = append(table.Links, []string{
			t.plant.link(from.OwnerType, from.OwnerID), t.plant.link(from.Type, from.ID), t.plant.link(far.Type, far.ID), portLink, "", "",
		})
	}
	return table
}

// Graph draws the paths: a node for each device, panel or circuit with the
// ports used on it, and an edge for each cable.
func (t *Trace) Graph() *ferrule.Graph {
	g := &drawing{plant: t.plant}
	for _, path := range t.Paths {
		previous := g.ports(0, path.From)
		for i, hop := range path.Hops {
			if hop.To == nil {
				break
			}
			out := path.To
			if i+1 < len(path.Hops) {
				out = path.Hops[i+1].From
			}
			next := g.ports(i+1, hop.To, out)
			g.edge(previous, next, hop.Cable.String())
			previous = next
		}
		if o := path.Beyond; o != nil {
			g.edge(previous, g.node(o, "", o.Role, len(path.Hops)+1), "")
		}
	}
	return &g.Graph
}

// Faults has a line for each path that is incomplete or out of service, which
// its [Trace.Graph] does not show.
func (t *Trace) Faults() string {
	var b strings.Builder
	for _, path := range t.Paths {
		if path.Stops != "" || path.Inactive() != "" {
			fmt.Fprintf(&b, "The path from %s is %s.\n", path.From, path.State())
		}
	}
	return b.String()
}

// A drawing is a graph that takes each node and edge once.
type drawing struct {
	ferrule.Graph
	plant *plant
	drawn map[any]bool
}

func (g *drawing) first(item any) bool {
	if g.drawn == nil {
		g.drawn, g.Edges = map[any]bool{}, []ferrule.Edge{}
	}
	seen := g.drawn[item]
	g.drawn[item] = true
	return !seen
}

// node adds an owner, or the part of it that part names, and returns its ID.
func (g *drawing) node(o *Owner, part, detail string, rank int) string {
	id := fmt.Sprintf("%s:%d%s", o.Type, o.ID, part)
	if g.first(id) {
		g.Nodes = append(g.Nodes, ferrule.Node{ID: id, Label: o.Name, Detail: detail, Group: o.Role, Link: g.plant.link(o.Type, o.ID), Rank: rank})
	}
	return id
}

func (g *drawing) ports(rank int, ports ...*Port) string {
	var names []string
	part := ""
	for _, port := range slices.CompactFunc(ports, func(a, b *Port) bool { return a.key() == b.key() }) {
		names, part = append(names, port.Name), fmt.Sprintf("%s/%s:%d", part, port.Type, port.ID)
	}
	return g.node(ports[0].Owner, part, strings.Join(names, " → "), rank)
}

func (g *drawing) edge(from, to, label string) {
	if edge := (ferrule.Edge{From: from, To: to, Label: label}); g.first(edge) {
		g.Edges = append(g.Edges, edge)
	}
}
