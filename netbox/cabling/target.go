package cabling

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/ferrule/ferrule/internal/suggest"
	"github.com/ferrule/ferrule/netbox/internal/lookup"
)

// A Target names one thing, by its name in any letter case or as "#id".
type Target struct {
	Kind string // device, cable, circuit, feed or panel (a power panel)
	Name string
	Port string // narrows a device to one port, of any type
	Site string // tells apart devices, feeds or panels of one name
}

// A subject is a [Target] that has been found.
type subject struct {
	title  string
	device int64 // if it is a whole device
	ports  func() []*Port
}

func (p *plant) find(ctx context.Context, t Target) (*subject, error) {
	kind, ok := map[string]lookup.Kind{
		"device": lookup.Device, "cable": lookup.Cable, "circuit": lookup.Circuit, "feed": lookup.Feed, "panel": lookup.Panel,
	}[t.Kind]
	if !ok {
		return nil, fmt.Errorf("no kind %q: use device, cable, circuit, feed or panel", t.Kind)
	} else if t.Port != "" && t.Kind != "device" {
		return nil, errors.New("only a device takes a port")
	}
	site, err := lookup.SiteID(ctx, p.db, t.Site)
	if err != nil {
		return nil, err
	}
	found, err := kind.Find(ctx, p.db, t.Name, site)
	if err != nil {
		return nil, err
	}
	s := &subject{title: t.Kind + " " + found.Name}
	switch {
	case t.Port != "":
		key, name, err := p.findPort(ctx, found, t.Port)
		if err != nil {
			return nil, err
		}
		s.title, s.ports = found.Name+" "+name, func() []*Port { return p.some(key) }
	case t.Kind == "device":
		s.title, s.device, s.ports = found.Name, found.ID, func() []*Port { return p.cabled(found.ID, devicePorts...) }
	case t.Kind == "circuit":
		s.ports = func() []*Port { return p.cabled(found.ID, typeCircuitEnd) }
	case t.Kind == "panel":
		s.ports = func() []*Port { return p.cabled(found.ID, typeFeed) }
	case t.Kind == "feed":
		s.ports = func() []*Port { return p.some(portKey{typeFeed, found.ID}) }
	default:
		s.ports = func() (ports []*Port) {
			for _, e := range p.ends.all(found.ID) {
				ports = append(ports, p.some(portKey{e.Type, e.ID})...)
			}
			return ports
		}
	}
	return s, nil
}

func (p *plant) some(key portKey) []*Port {
	if port := p.port(key.kind, key.id); port != nil {
		return []*Port{port}
	}
	return nil
}

// findPort prefers an interface. A panel's front and rear ports often share a
// name, and then the one with a cable will do, since both are on one path.
func (p *plant) findPort(ctx context.Context, device *lookup.Object, name string) (portKey, string, error) {
	type named struct {
		Type    string
		ID      int64
		Name    string
		CableID int64
	}
	var names []string
	for _, kinds := range [][]portKind{portKinds[:1], portKinds[1:len(devicePorts)]} {
		lists := make([][]*named, len(kinds))
		g, ctx := errgroup.WithContext(ctx)
		for i, k := range kinds {
			g.Go(func() (err error) {
				lists[i], err = lookup.Rows[named](ctx, p.db, "SELECT ?, id, name, cable_id FROM "+k.table+" WHERE device_id = ?", k.name, device.ID)
				return err
			})
		}
		if err := g.Wait(); err != nil {
			return portKey{}, "", err
		}
		var best *named
		for _, port := range slices.Concat(lists...) {
			names = append(names, port.Name)
			if strings.EqualFold(port.Name, strings.TrimSpace(name)) && (best == nil || best.CableID == 0) {
				best = port
			}
		}
		if best != nil {
			return portKey{best.Type, best.ID}, best.Name, nil
		}
	}
	// People shorten GigabitEthernet1/0/1 to Gi1/0/1.
	if i := strings.IndexAny(name, "0123456789"); i > 0 {
		if j := slices.IndexFunc(names, func(full string) bool {
			stem, ok := strings.CutSuffix(full, name[i:])
			return ok && !strings.ContainsAny(stem, "0123456789") && strings.HasPrefix(strings.ToLower(stem), strings.ToLower(strings.TrimSpace(name[:i])))
		}); j >= 0 {
			return portKey{}, "", fmt.Errorf("%s has no port %q; did you mean %q?", device.Name, name, names[j])
		}
	}
	return portKey{}, "", fmt.Errorf("%s has no port %q%s", device.Name, name, suggest.Hint(name, names))
}
