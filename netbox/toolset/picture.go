package toolset

import (
	"context"
	"errors"
	"fmt"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/render"
	"github.com/ferrule/ferrule/netbox/cabling"
	"github.com/ferrule/ferrule/netbox/query"
	"github.com/ferrule/ferrule/netbox/space"
)

type drawInput struct {
	Site string `json:"site,omitempty"`
	Rack string `json:"rack,omitempty"`
}

func (s *Toolset) drawTool() *ferrule.Tool {
	return reading(s, "netbox_draw", "Show a rack's elevation or, given only a site, its topology.",
		func(ctx context.Context, db *query.DB, in drawInput) (ferrule.Output, error) {
			switch {
			case in.Rack != "":
				return elevation(ctx, db, in.Rack, in.Site)
			case in.Site != "":
				return topology(ctx, db, in.Site)
			}
			return ferrule.Output{}, errors.New("name a site or a rack")
		})
}

func elevation(ctx context.Context, db *query.DB, name, site string) (ferrule.Output, error) {
	racks, err := space.Racks(ctx, db, name, site)
	if err != nil {
		return ferrule.Output{}, err
	}
	rack := racks[0] // a name finds one, or is an error
	note, loose := fmt.Sprintf("%dU, %.0f%% used or reserved.", rack.Height, rack.Percent()), 0
	for _, device := range rack.Devices {
		if device.Position == 0 {
			loose++
		}
	}
	if loose > 0 {
		note += fmt.Sprintf(" Not drawn: %s with no position.", render.Count(loose, "device"))
	}
	d := &ferrule.Display{Title: fmt.Sprintf("Rack %s, %s", rack.Name, rack.Site), Image: rack.Elevation(), Note: dated(note, db)}
	out := ferrule.TextOutput(d.Image.Text + "\n" + d.Note)
	out.Display = d
	return out, nil
}

func topology(ctx context.Context, db *query.DB, site string) (ferrule.Output, error) {
	d, err := cabling.Topology(ctx, db, site)
	if err != nil {
		return ferrule.Output{}, err
	}
	d.Note = dated(d.Note, db)
	out := ferrule.TextOutput("Drew " + d.Note)
	out.Display = d
	return out, nil
}
