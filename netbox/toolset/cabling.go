package toolset

import (
	"cmp"
	"context"
	"strings"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/netbox/cabling"
	"github.com/ferrule/ferrule/netbox/query"
)

// drawnPaths is the most paths that read better as a picture than as a table.
const drawnPaths = 4

type targetInput struct {
	Name string `json:"name"`
	Kind string `json:"kind,omitempty" jsonschema:"device (default), cable, circuit, feed or panel (power)"`
	Port string `json:"port,omitempty"`
	Site string `json:"site,omitempty"`
}

func (in targetInput) target() cabling.Target {
	return cabling.Target{Kind: cmp.Or(in.Kind, "device"), Name: in.Name, Port: in.Port, Site: in.Site}
}

func (s *Toolset) traceTool() *ferrule.Tool {
	return reading(s, "netbox_trace", "Follow cables past patch panels and circuits to their far ends, from a device or one port, or through a cable or circuit.",
		func(ctx context.Context, db *query.DB, in targetInput) (ferrule.Output, error) {
			trace, err := cabling.Follow(ctx, db, in.target())
			if err != nil {
				return ferrule.Output{}, err
			}
			d := &ferrule.Display{Title: "Paths of " + trace.Subject, Table: trace.Table()}
			if len(trace.Paths) == 0 {
				d.Note = "Nothing is cabled to it."
			}
			out := tableOutput(d, db)
			if n := len(trace.Paths); n > 0 && n <= drawnPaths {
				d.Table, d.Graph = nil, trace.Graph()
				d.Note = strings.TrimSpace(trace.Faults() + d.Note)
			}
			return out, nil
		})
}

func (s *Toolset) impactTool() *ferrule.Tool {
	return reading(s, "netbox_impact", "What loses power or a link if something fails, and what still has another path.",
		func(ctx context.Context, db *query.DB, in targetInput) (ferrule.Output, error) {
			impact, err := cabling.Fail(ctx, db, in.target())
			if err != nil {
				return ferrule.Output{}, err
			}
			return tableOutput(&ferrule.Display{Title: "If " + impact.Subject + " fails", Note: impact.Summary(), Table: impact.Table()}, db), nil
		})
}
