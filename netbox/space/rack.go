package space

import (
	"context"
	"fmt"
	"math"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/ferrule/ferrule/netbox/internal/lookup"
	"github.com/ferrule/ferrule/netbox/query"
)

// A Rack is a rack with what is in it.
type Rack struct {
	ID         int64
	Name, Site string
	Height     int
	FirstUnit  int
	Descending bool // its units are numbered from the top

	Devices      []*Device // also those with no position
	Reservations []*Reservation
}

// A Device is a device in a rack.
type Device struct {
	ID, RackID       int64
	Name, Model      string
	Position, Height float64 // in units, which may be halves; no position is zero
	Face, Status     string
	Role, Color      string
	FullDepth        bool
	Uncounted        bool // its type is left out of utilisation, as blanking panels are
}

// A Reservation holds whole units, on both faces.
type Reservation struct {
	RackID      int64
	Units       []int
	Description string
}

// Racks returns the named rack, or with no name those of a site, or with
// neither every rack. A site also tells apart racks of one name.
func Racks(ctx context.Context, db *query.DB, name, site string) ([]*Rack, error) {
	siteID, err := lookup.SiteID(ctx, db, site)
	if err != nil {
		return nil, err
	}
	where := ""
	if name != "" {
		found, err := lookup.Rack.Find(ctx, db, name, siteID)
		if err != nil {
			return nil, err
		}
		where = fmt.Sprint("WHERE r.id = ", found.ID)
	} else if siteID != 0 {
		where = fmt.Sprint("WHERE r.site_id = ", siteID)
	}
	racks, err := lookup.Rows[Rack](ctx, db, `SELECT r.id, r.name, s.name, r.u_height, r.starting_unit, r.desc_units
		FROM racks r LEFT JOIN sites s ON s.id = r.site_id `+where+" ORDER BY s.name, r.name COLLATE natsort")
	if err != nil {
		return nil, err
	}
	return racks, fill(ctx, db, racks)
}

func fill(ctx context.Context, db *query.DB, racks []*Rack) error {
	byID := map[int64]*Rack{}
	var ids []int64
	for _, r := range racks {
		byID[r.ID], ids = r, append(ids, r.ID)
	}
	g, ctx := errgroup.WithContext(ctx)
	g.Go(func() error {
		devices, err := lookup.Rows[Device](ctx, db, `SELECT d.id, d.rack_id, coalesce(d.name, t.model), t.model, d.position, coalesce(t.u_height, -1),
			d.face, d.status, r.name, r.color, t.is_full_depth, t.exclude_from_utilization
			FROM devices d LEFT JOIN device_types t ON t.id = d.device_type_id LEFT JOIN device_roles r ON r.id = d.role_id
			WHERE d.rack_id IN `+lookup.List(ids)+" ORDER BY d.position, d.id")
		for _, d := range devices {
			if d.Height < 0 {
				return fmt.Errorf("the type of device #%d is hidden, so its height is unknown", d.ID)
			}
			byID[d.RackID].Devices = append(byID[d.RackID].Devices, d)
		}
		return err
	})
	g.Go(func() error {
		reservations, err := lookup.Rows[Reservation](ctx, db, "SELECT rack_id, units, description FROM rack_reservations WHERE rack_id IN "+lookup.List(ids))
		for _, r := range reservations {
			byID[r.RackID].Reservations = append(byID[r.RackID].Reservations, r)
		}
		return err
	})
	return g.Wait()
}

// Units is a run of rack units, from its lowest number.
type Units struct{ Position, Height float64 }

func (u Units) String() string {
	if u.Height == 1 || u.Height == 0.5 {
		return fmt.Sprint("U", u.Position)
	}
	return fmt.Sprintf("U%v–%v", u.Position, math.Ceil(u.Position+u.Height-1))
}

// taken marks each half unit that is reserved or holds a device that counts.
func (r *Rack) taken(counts func(*Device) bool) []bool {
	halves := make([]bool, 2*r.Height)
	mark := func(position, height float64) {
		first := int(2*position) - 2*r.FirstUnit
		for i := max(first, 0); i < min(first+int(2*height), len(halves)); i++ {
			halves[i] = true
		}
	}
	for _, d := range r.Devices {
		if d.Position > 0 && counts(d) {
			mark(d.Position, d.Height)
		}
	}
	for _, reservation := range r.Reservations {
		for _, unit := range reservation.Units {
			mark(float64(unit), 1)
		}
	}
	return halves
}

func (d *Device) blocks(face string) bool { return face == "" || d.FullDepth || d.Face == face }

// Free returns the runs of units that are neither reserved nor taken on a face,
// "front" or "rear". An empty face means both, as a full-depth device needs.
func (r *Rack) Free(face string) (runs []Units) {
	taken := r.taken(func(d *Device) bool { return d.blocks(strings.ToLower(face)) })
	for i := range taken {
		switch {
		case taken[i]:
		case i > 0 && !taken[i-1]:
			runs[len(runs)-1].Height += 0.5
		default:
			runs = append(runs, Units{float64(r.FirstUnit) + float64(i)/2, 0.5})
		}
	}
	return runs
}

// Percent returns how much of the rack is used or reserved, as NetBox counts it.
func (r *Rack) Percent() float64 {
	used := 0
	for _, taken := range r.taken(func(d *Device) bool { return !d.Uncounted }) {
		if taken {
			used++
		}
	}
	return 100 * float64(used) / float64(2*max(r.Height, 1))
}

// Unplaced returns the devices that need units and have no position. Their
// units are among those that look free.
func (r *Rack) Unplaced() (names []string) {
	for _, d := range r.Devices {
		if d.Position == 0 && d.Height > 0 {
			names = append(names, d.Name)
		}
	}
	return names
}
