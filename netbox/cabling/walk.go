package cabling

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Hop is one cable of a path. To is nil if nothing can be seen at its far end.
type Hop struct {
	From  *Port
	Cable *Cable
	To    *Port
}

// A Path is one strand from a port to as far as it goes. Between two hops it
// passes through a panel or a circuit.
type Path struct {
	From *Port
	Hops []Hop
	// To is the last port on the path.
	To *Port
	// Beyond is the provider's network or the site at the end of a last circuit.
	Beyond *Owner
	// Stops says why the path is incomplete, and is empty if it is not.
	Stops string
}

// Ports returns the ports on the path, in order.
func (p *Path) Ports() []*Port {
	ports := []*Port{p.From}
	for _, hop := range p.Hops {
		ports = append(ports, hop.From, hop.To)
	}
	ports = slices.DeleteFunc(append(ports, p.To), func(port *Port) bool { return port == nil })
	return slices.CompactFunc(ports, func(a, b *Port) bool { return a.key() == b.key() })
}

// Inactive names the first thing that keeps the path out of service, if any does.
func (p *Path) Inactive() string {
	for _, hop := range p.Hops {
		if hop.Cable.Status != "connected" {
			return hop.Cable.String()
		}
	}
	for _, port := range p.Ports() {
		switch {
		case port.Down:
			return port.String() + " is not in service"
		case !port.Owner.inService() && port.Type != typeFront && port.Type != typeRear:
			return port.Owner.Name + " is " + port.Owner.Status
		}
	}
	return ""
}

// maxHops ends a path that loops.
const maxHops = 64

// A walker collects the paths from one port, by NetBox's rules. Where strands
// share a trunk, a stack remembers which position each came in on.
type walker struct {
	*plant
	// fanOut follows every strand of a trunk that was not entered by a position.
	fanOut bool
	paths  []*Path
}

func (p *plant) trace(from *Port) []*Path {
	w := walker{plant: p}
	w.leave(Path{From: from}, from, nil)
	return w.paths
}

func (w *walker) stop(path Path, at *Port, why string) {
	path.To, path.Stops = at, why
	same := func(other *Path) bool {
		return slices.EqualFunc(other.Ports(), path.Ports(), func(a, b *Port) bool { return a.key() == b.key() })
	}
	// The positions of one connector often run side by side.
	if !slices.ContainsFunc(w.paths, func(other *Path) bool { return other.To.key() == at.key() && same(other) }) {
		w.paths = append(w.paths, &path)
	}
}

func push(stack []int, position int) []int { return append(slices.Clip(stack), position) }

// leave follows the cable that is plugged into a port.
func (w *walker) leave(path Path, from *Port, stack []int) {
	cross := func(cable *Cable, kind string, id int64, stack []int) {
		next, to := path, w.port(kind, id)
		next.Hops = append(slices.Clip(path.Hops), Hop{from, cable, to})
		if to == nil {
			w.stop(next, from, "nothing that can be seen is at the far end of "+cable.String())
		} else {
			w.enter(next, to, stack)
		}
	}
	if from.CableID == 0 {
		if r := w.radios.one(from.RadioID); r != nil {
			cross(&Cable{ID: r.ID, Label: r.SSID, Status: r.Status, Wireless: true}, typeInterface, r.A+r.B-from.ID, stack)
		} else {
			w.stop(path, from, from.String()+" has no cable")
		}
		return
	}
	cable, ends := w.cables.one(from.CableID), w.ends.all(from.CableID)
	i := slices.IndexFunc(ends, func(e *end) bool { return e.Type == from.Type && e.ID == from.ID })
	switch {
	case cable == nil || i < 0:
		w.stop(path, from, fmt.Sprintf("cable #%d cannot be followed from %s", from.CableID, from))
		return
	case len(path.Hops) == maxHops || slices.ContainsFunc(path.Hops, func(h Hop) bool { return h.From.key() == from.key() }) && len(stack) == 0:
		w.stop(path, from, "the path loops")
		return
	}
	near, crossed := ends[i], false
	positions := []int{0}
	if cable.Profile != "" {
		if positions = near.Positions; len(stack) > 0 {
			positions, stack = stack[len(stack)-1:], stack[:len(stack)-1]
		}
	}
	for _, position := range positions {
		connector, farPosition := mapPosition(cable.Profile, near.Side, near.Connector, position)
		for _, far := range ends {
			switch {
			case far.Side == near.Side:
			case cable.Profile == "":
				crossed = true
				cross(cable, far.Type, far.ID, stack)
			case far.Connector == connector && slices.Contains(far.Positions, farPosition):
				crossed = true
				cross(cable, far.Type, far.ID, push(stack, farPosition))
			}
		}
	}
	if !crossed {
		cross(cable, "", 0, nil)
	}
}

// enter goes on from a port that a cable has reached.
func (w *walker) enter(path Path, at *Port, stack []int) {
	switch at.Type {
	case typeFront, typeRear:
		w.passPanel(path, at, stack)
	case typeCircuitEnd:
		w.passCircuit(path, at, stack)
	default:
		w.stop(path, at, "")
	}
}

func (w *walker) passPanel(path Path, at *Port, stack []int) {
	mappings := at.Mappings
	if at.Positions > 1 && len(stack) > 0 {
		position := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		mappings = slices.DeleteFunc(slices.Clone(mappings), func(m Mapping) bool { return m.Position != position })
	} else if at.Positions > 1 && !w.fanOut {
		w.stop(path, at, fmt.Sprintf("it splits into %d positions at %s", at.Positions, at))
		return
	}
	if len(mappings) == 0 {
		w.stop(path, at, at.String()+" leads to no port on the other face")
	}
	for _, m := range mappings {
		kind := typeRear
		if at.Type == typeRear {
			kind = typeFront
		}
		switch next := w.port(kind, cmp.Or(m.Front, m.Rear)); {
		case next == nil:
			w.stop(path, at, "the port behind "+at.String()+" cannot be seen")
		case next.Positions > 1:
			w.leave(path, next, push(stack, cmp.Or(m.FrontPosition, m.RearPosition)))
		default:
			w.leave(path, next, stack)
		}
	}
}

func (w *walker) passCircuit(path Path, at *Port, stack []int) {
	sides := w.portsOf[typeCircuitEnd].all(at.OwnerID)
	i := slices.IndexFunc(sides, func(side *Port) bool { return side.ID != at.ID })
	if i < 0 {
		w.stop(path, at, "circuit "+at.Owner.Name+" has no other end")
		return
	}
	switch far := w.owned(sides[i]); {
	case far.PlaceType == typeNetwork:
		path.Beyond = w.owner(far.PlaceType, far.PlaceID)
		w.stop(path, far, "")
	case far.CableID == 0 && far.PlaceID != 0:
		path.Beyond = w.owner(far.PlaceType, far.PlaceID)
		w.stop(path, far, "the circuit has no cable at "+path.Beyond.Name)
	default:
		w.leave(path, far, stack)
	}
}

// mapPosition returns the connector and position at the far end of a cable with
// one of NetBox's profiles. The API does not say how they are wired.
func mapPosition(profile, side string, connector, position int) (int, int) {
	c, p := connector-1, position-1
	switch {
	case profile == "trunk-2c4p-shuffle":
		c, p = p/2, 2*c+p%2
	case profile == "breakout-2c4p-8c1p-shuffle" && side == "A":
		c, p = p/2*4+2*c+p%2, 0
	case profile == "breakout-2c4p-8c1p-shuffle":
		c, p = c/2%2, c/4*2+c%2
	case profile == "trunk-4c4p-shuffle", strings.HasPrefix(profile, "breakout-1c"):
		c, p = p, c
	}
	return c + 1, p + 1
}

// through returns the end-to-end paths that use any of some ports, each once.
func (p *plant) through(ports []*Port) (paths []*Path) {
	seen := map[[2]portKey]bool{}
	for _, port := range ports {
		for _, origin := range p.origins(port) {
			for _, path := range p.trace(origin) {
				uses := slices.ContainsFunc(path.Ports(), func(on *Port) bool { return on.key() == port.key() })
				if from, to := path.From.key(), path.To.key(); uses && !seen[[2]portKey{from, to}] {
					seen[[2]portKey{from, to}], seen[[2]portKey{to, from}] = true, true
					paths = append(paths, path)
				}
			}
		}
	}
	return paths
}

// origins returns the ends of the paths that may use a port.
func (p *plant) origins(port *Port) (origins []*Port) {
	if !port.passesThrough() {
		return []*Port{port}
	}
	w := walker{plant: p, fanOut: true}
	w.leave(Path{From: port}, port, nil)
	w.enter(Path{From: port}, port, nil)
	for _, path := range w.paths {
		if !path.To.passesThrough() {
			origins = append(origins, path.To)
		}
	}
	return origins
}
