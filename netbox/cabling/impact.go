package cabling

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/render"
	"github.com/ferrule/ferrule/netbox/query"
)

// An Outcome is what a failure does to a device or a link.
type Outcome string

// The outcomes, worst first.
const (
	LosesPower     Outcome = "loses power"
	CutOff         Outcome = "cut off"
	ManagementOnly Outcome = "management only"
	LinkDown       Outcome = "link down"
	OtherPath      Outcome = "has another path"
	KeepsPower     Outcome = "keeps power"
)

var outcomes = []Outcome{LosesPower, CutOff, ManagementOnly, LinkDown, OtherPath, KeepsPower}

// An Effect is one outcome for a device.
type Effect struct {
	Outcome Outcome
	Device  *Owner
	Path    *Path // the link that is down, which starts at Device
	Detail  string
}

// An Impact is everything that follows from one failure, worst first.
type Impact struct {
	Subject string
	Effects []Effect
	// Idle counts the paths that it touches and that carried nothing anyway.
	Idle int

	plant *plant
}

// A failure is a subject and the devices that go dark with it.
type failure struct {
	*plant
	broken map[portKey]bool
	down   map[int64]bool // devices
	Impact
}

// Fail works out what happens if a target fails. It follows power down through
// PDUs, and then asks which devices at the sites concerned can still reach the
// outside. It knows cabling only, not routing or VLANs.
func Fail(ctx context.Context, db *query.DB, target Target) (*Impact, error) {
	p, err := newPlant(ctx, db)
	if err != nil {
		return nil, err
	}
	s, err := p.find(ctx, target)
	if err != nil {
		return nil, err
	}
	var f *failure
	var lost []*Path
	// Power settles first: until it has, a supply that is unread looks dead.
	err = p.settle(ctx, func() {
		f = &failure{plant: p, broken: map[portKey]bool{}, down: map[int64]bool{}, Impact: Impact{Subject: s.title, plant: p}}
		if s.device != 0 {
			f.down[s.device] = true
		}
		f.cutPower(s.ports())
	})
	if err == nil {
		err = p.settle(ctx, func() { lost = f.lostLinks(s.ports()) })
	}
	var n *network
	if err == nil {
		err = p.settle(ctx, func() {
			n = p.network(sitesOf(lost))
			for _, path := range lost {
				for _, port := range path.Ports() {
					if port.Powered {
						f.onlySupply(port) // to read what judge will ask
					}
				}
			}
		})
	}
	if err != nil {
		return nil, err
	}
	f.judge(n, lost)
	slices.SortStableFunc(f.Effects, func(a, b Effect) int {
		return cmp.Or(slices.Index(outcomes, a.Outcome)-slices.Index(outcomes, b.Outcome), strings.Compare(a.Device.Name, b.Device.Name))
	})
	return &f.Impact, nil
}

// cutPower breaks ports, and follows the loss of power downstream of them.
func (f *failure) cutPower(ports []*Port) {
	for _, port := range ports {
		f.broken[port.key()] = true
	}
	suspects := map[int64]*Owner{}
	for queue := slices.Clone(ports); len(queue) > 0; queue = queue[1:] {
		for _, d := range f.fedThrough(queue[0]) {
			if suspects[d.ID] == nil {
				suspects[d.ID] = d
				queue = append(queue, f.cabled(d.ID, typeOutlet)...)
			}
		}
	}
	var dark []int64
	for _, id := range slices.Sorted(maps.Keys(suspects)) {
		var lost, kept []string
		for _, inlet := range f.cabled(id, typeInlet) {
			if source := f.source(inlet, true, 0); source != nil {
				kept = append(kept, inlet.Name+" from "+source.String())
			} else if source := f.source(inlet, false, 0); source != nil {
				lost = append(lost, inlet.Name+" from "+source.String())
			}
		}
		effect := Effect{Outcome: LosesPower, Device: suspects[id], Detail: "loses " + strings.Join(lost, ", ")}
		switch {
		case lost == nil || f.down[id]:
			continue
		case kept != nil:
			effect.Outcome, effect.Detail = KeepsPower, effect.Detail+"; keeps "+strings.Join(kept, ", ")
		default:
			dark = append(dark, id)
		}
		f.Effects = append(f.Effects, effect)
	}
	for _, id := range dark {
		f.down[id] = true
	}
}

// fedThrough returns the devices that draw power through a port.
func (f *failure) fedThrough(port *Port) (devices []*Owner) {
	switch port.Type {
	case typeInlet:
		return []*Owner{port.Owner}
	case typeOutlet, typeFeed:
		for _, path := range f.trace(port) {
			if path.To.Type == typeInlet {
				devices = append(devices, path.To.Owner)
			}
		}
	}
	return devices
}

// source returns the outlet or feed that gives an inlet power, before or after
// the failure. A PDU with no cabled inlet is taken to have power from somewhere.
func (f *failure) source(inlet *Port, after bool, depth int) *Port {
	for _, path := range f.trace(inlet) {
		from := path.To
		if depth == maxHops || path.Stops != "" || from.Down || path.Hops[0].Cable.Status == "planned" || after && f.breaks(path) {
			continue
		}
		if from.Type == typeFeed {
			return from
		}
		// An outlet that names no inlet draws on all of them, as in a transfer switch.
		inlets := slices.DeleteFunc(f.cabled(from.OwnerID, typeInlet), func(in *Port) bool { return from.InletID != 0 && in.ID != from.InletID })
		if len(inlets) == 0 || slices.ContainsFunc(inlets, func(in *Port) bool { return in.ID != inlet.ID && f.source(in, after, depth+1) != nil }) {
			return from
		}
	}
	return nil
}

func (f *failure) breaks(path *Path) bool {
	return slices.ContainsFunc(path.Ports(), func(port *Port) bool { return f.broken[port.key()] })
}

// lostLinks returns the data and console paths that the failure ends.
func (f *failure) lostLinks(ports []*Port) []*Path {
	for _, id := range slices.Sorted(maps.Keys(f.down)) {
		ports = append(ports, f.cabled(id, typeInterface, typeConsoleLine)...)
	}
	return f.through(slices.DeleteFunc(ports, func(port *Port) bool {
		return port.Type == typeInlet || port.Type == typeOutlet || port.Type == typeFeed
	}))
}

func sitesOf(paths []*Path) (sites []int64) {
	for _, path := range paths {
		if path.From.Type == typeInterface {
			sites = append(sites, path.From.Owner.SiteID, path.To.Owner.SiteID)
		}
	}
	slices.Sort(sites)
	return slices.Compact(sites)
}

// judge adds the effects on links, and on the devices that depend on them.
func (f *failure) judge(n *network, lost []*Path) {
	touched := map[int64]bool{}
	for _, path := range lost {
		if far, _ := n.far(path); far == nil || path.Inactive() != "" {
			f.Idle++
			continue
		}
		f.Effects = append(f.Effects, Effect{Outcome: LinkDown, Device: path.From.Owner, Path: path, Detail: path.Via()})
		for _, port := range []*Port{path.From, path.To} {
			if port.Type != typeInterface || f.down[port.OwnerID] {
				continue
			}
			touched[port.OwnerID] = true
			if port.Powered && f.onlySupply(port) {
				f.Effects = append(f.Effects, Effect{Outcome: LosesPower, Device: port.Owner, Detail: "power over Ethernet on " + port.Name})
				f.down[port.OwnerID] = true
			}
		}
	}
	active := map[*Path]bool{}
	for _, path := range n.paths {
		active[path] = path.Inactive() == ""
	}
	before := func(roots []*Owner) map[int64]*route {
		return n.routes(roots, func(path *Path) bool { return active[path] }, (*Owner).inService)
	}
	after := func(roots []*Owner) map[int64]*route {
		return n.routes(roots, func(path *Path) bool { return active[path] && !f.breaks(path) }, func(d *Owner) bool { return d.inService() && !f.down[d.ID] })
	}
	roots := n.roots(before, after)
	was, is := before(roots), after(roots)
	for _, d := range n.devices {
		effect := Effect{Device: d}
		switch old, now := was[d.ID], is[d.ID]; {
		case f.down[d.ID], old == nil && !touched[d.ID]:
			continue
		case old == nil:
			effect.Outcome, effect.Detail = CutOff, "no other way out is recorded"
		case now == nil, touched[d.ID] && now.next == nil && !n.hasLink(d, f, active):
			effect.Outcome, effect.Detail = CutOff, "was "+old.String()
		case now.management && !old.management:
			effect.Outcome, effect.Detail = ManagementOnly, now.String()
		case touched[d.ID] && now.next == nil:
			effect.Outcome, effect.Detail = OtherPath, "stays in the largest connected part; no way out of these sites is recorded"
		case touched[d.ID]:
			effect.Outcome, effect.Detail = OtherPath, now.String()
		default:
			continue
		}
		f.Effects = append(f.Effects, effect)
	}
}

// hasLink reports whether a device is left with any working link.
func (n *network) hasLink(d *Owner, f *failure, active map[*Path]bool) bool {
	return slices.ContainsFunc(n.paths, func(path *Path) bool {
		a, b := path.From.Owner, path.To.Owner
		return (a.ID == d.ID || b.Type == typeDevice && b.ID == d.ID) && path.Stops == "" && active[path] && !f.breaks(path) && !f.down[a.ID] && !f.down[b.ID]
	})
}

// onlySupply reports whether a port that draws power over Ethernet is its device's only supply.
func (f *failure) onlySupply(port *Port) bool {
	return !slices.ContainsFunc(f.cabled(port.OwnerID, typeInterface, typeInlet), func(other *Port) bool {
		return other.Type == typeInlet || other.Powered && other.ID != port.ID
	})
}

// Summary counts the effects of each outcome.
func (im *Impact) Summary() string {
	counts := map[Outcome]int{}
	for _, e := range im.Effects {
		counts[e.Outcome]++
	}
	var parts []string
	for _, outcome := range outcomes {
		if counts[outcome] > 0 {
			parts = append(parts, fmt.Sprintf("%s: %d", outcome, counts[outcome]))
		}
	}
	text := fmt.Sprintf("If %s fails, %s.", im.Subject, cmp.Or(strings.Join(parts, "; "), "nothing that NetBox records is affected"))
	if im.Idle > 0 {
		text += fmt.Sprintf(" Left out: %s already incomplete or out of service.", render.Count(im.Idle, "path"))
	}
	return text + " This follows cabling, not routing."
}

// Table has a row for each effect.
func (im *Impact) Table() *ferrule.Table {
	table := &ferrule.Table{Columns: []string{"effect", "device", "port", "far_end", "detail"}}
	for _, e := range im.Effects {
		row, links := []any{string(e.Outcome), e.Device.Name, "", "", e.Detail}, []string{"", im.plant.link(e.Device.Type, e.Device.ID), "", "", ""}
		if path := e.Path; path != nil {
			row[2], row[3] = path.From.Name, path.FarEnd()
			links[2], links[3] = im.plant.link(path.From.Type, path.From.ID), im.plant.link(path.To.Type, path.To.ID)
		}
		table.Rows, table.Links = append(table.Rows, row), append(table.Links, links)
	}
	return table
}
