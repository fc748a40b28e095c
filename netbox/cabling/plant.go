// Package cabling follows cables through patch panels and circuits, and works
// out what a failure takes with it.
//
// A walk never does I/O. It runs on what has been read so far and notes what
// it lacks, that is read in batches, and it runs again. So a thousand paths
// take about as many requests as one.
package cabling

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/ferrule/ferrule/netbox"
	"github.com/ferrule/ferrule/netbox/internal/lookup"
	"github.com/ferrule/ferrule/netbox/query"
)

// A store holds what has been read of one kind of record, by key.
type store[T any] struct {
	sql    string // a SELECT that ends where the list of keys goes
	key    func(*T) int64
	rows   map[int64][]*T
	wanted map[int64]bool
}

func newStore[T any](sql string, key func(*T) int64) *store[T] {
	return &store[T]{sql, key, map[int64][]*T{}, map[int64]bool{}}
}

// all returns the rows with a key, and notes a key that has not been read.
func (s *store[T]) all(key int64) []*T {
	rows, read := s.rows[key]
	if !read && key != 0 {
		s.wanted[key] = true
	}
	return rows
}

// one returns nil for a row that is unread, gone or hidden.
func (s *store[T]) one(key int64) *T {
	if rows := s.all(key); len(rows) > 0 {
		return rows[0]
	}
	return nil
}

func (s *store[T]) pending() bool { return len(s.wanted) > 0 }

func (s *store[T]) fetch(ctx context.Context, db *query.DB) error {
	keys := slices.Collect(maps.Keys(s.wanted))
	clear(s.wanted)
	rows, err := lookup.Rows[T](ctx, db, s.sql+" IN "+lookup.List(keys)+" ORDER BY t.id")
	for _, key := range keys {
		s.rows[key] = nil
	}
	for _, row := range rows {
		s.rows[s.key(row)] = append(s.rows[s.key(row)], row)
	}
	return err
}

type fetcher interface {
	pending() bool
	fetch(context.Context, *query.DB) error
}

// A plant is the part of the cabling that one question has needed.
type plant struct {
	db  *query.DB
	cat *netbox.Catalog

	ports    map[string]*store[Port] // by type, then id
	portsOf  map[string]*store[Port] // by type, then device, circuit or panel
	wireless *store[Port]            // interfaces with a wireless link, by device
	ends     *store[end]             // by cable
	cables   *store[Cable]
	radios   *store[radio]
	owners   map[string]*store[Owner] // by type
	atSite   *store[Owner]            // devices
	fetchers []fetcher
}

func newPlant(ctx context.Context, db *query.DB) (*plant, error) {
	cat, err := db.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	p := &plant{db: db, cat: cat, ports: map[string]*store[Port]{}, portsOf: map[string]*store[Port]{}, owners: map[string]*store[Owner]{}}
	byID, byOwner := func(p *Port) int64 { return p.ID }, func(p *Port) int64 { return p.OwnerID }
	for _, k := range portKinds {
		sql := k.selectPorts(cat)
		p.ports[k.name] = newStore(sql+"t.id", byID)
		if k.name == typeInterface { // most have no cable, and they are slow to read
			p.wireless = newStore(sql+"t.wireless_link_id IS NOT NULL AND t.device_id", byOwner)
			sql += "t.cable_id IS NOT NULL AND "
		}
		p.portsOf[k.name] = newStore(sql+"t."+k.ownerColumn, byOwner)
		p.fetchers = append(p.fetchers, p.ports[k.name], p.portsOf[k.name])
	}
	for kind, sql := range selectOwners {
		p.owners[kind] = newStore(sql+" WHERE t.id", func(o *Owner) int64 { return o.ID })
		p.fetchers = append(p.fetchers, p.owners[kind])
	}
	p.atSite = newStore(selectOwners[typeDevice]+" WHERE t.site_id", func(o *Owner) int64 { return o.SiteID })
	p.ends = newStore(fmt.Sprintf("SELECT cable_id, cable_end, termination_type, termination_id, %s, %s FROM cable_terminations t WHERE cable_id",
		lookup.Optional(cat, "cable_terminations", "connector", "0"), lookup.Optional(cat, "cable_terminations", "positions", "NULL")),
		func(e *end) int64 { return e.Cable })
	p.cables = newStore(fmt.Sprintf("SELECT id, label, status, type, %s, length || ' ' || length_unit FROM cables t WHERE id",
		lookup.Optional(cat, "cables", "profile", "''")), func(c *Cable) int64 { return c.ID })
	p.radios = newStore("SELECT id, ssid, status, interface_a_id, interface_b_id FROM wireless_links t WHERE id", func(r *radio) int64 { return r.ID })
	p.fetchers = append(p.fetchers, p.wireless, p.atSite, p.ends, p.cables, p.radios)
	return p, nil
}

// settle runs walk until it lacks nothing. Only the last run's results count.
func (p *plant) settle(ctx context.Context, walk func()) error {
	for {
		walk()
		g, ctx := errgroup.WithContext(ctx)
		settled := true
		for _, f := range p.fetchers {
			if f.pending() {
				settled = false
				g.Go(func() error { return f.fetch(ctx, p.db) })
			}
		}
		if err := g.Wait(); err != nil || settled {
			return err
		}
		p.share()
	}
}

// share saves reading by id what was read by owner or site.
func (p *plant) share() {
	for kind, byOwner := range p.portsOf {
		for _, ports := range byOwner.rows {
			for _, port := range ports {
				p.ports[kind].rows[port.ID] = []*Port{port}
			}
		}
	}
	for _, devices := range p.atSite.rows {
		for _, d := range devices {
			p.owners[typeDevice].rows[d.ID] = []*Owner{d}
		}
	}
}

// port returns a port with its owner set, or nil.
func (p *plant) port(kind string, id int64) *Port {
	if s := p.ports[kind]; s != nil {
		return p.owned(s.one(id))
	}
	return nil
}

func (p *plant) owned(port *Port) *Port {
	if port != nil {
		port.Owner = p.owner(port.OwnerType, port.OwnerID)
	}
	return port
}

// owner returns a stand-in for an owner that is unread or hidden.
func (p *plant) owner(kind string, id int64) *Owner {
	if s := p.owners[kind]; s != nil {
		if o := s.one(id); o != nil {
			return o
		}
	}
	return &Owner{Type: kind, ID: id, Name: fmt.Sprintf("%s #%d", kind, id)}
}

// cabled returns an owner's ports of some types that have a cable or a wireless link.
func (p *plant) cabled(owner int64, kinds ...string) (ports []*Port) {
	for _, kind := range kinds {
		all := p.portsOf[kind].all(owner)
		if kind == typeInterface {
			all = slices.Concat(all, p.wireless.all(owner))
		}
		for _, port := range all {
			if port.CableID != 0 || port.RadioID != 0 {
				ports = append(ports, p.owned(port))
			}
		}
	}
	return ports
}

// link returns the address of an object's page in NetBox, or "".
func (p *plant) link(kind string, id int64) string {
	if t, err := p.cat.Table(kind); err == nil {
		return t.Link(p.db.URL(), id)
	}
	return ""
}
