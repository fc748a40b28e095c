package toolset

import (
	"context"
	"strings"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/netbox"
	"github.com/ferrule/ferrule/netbox/query"
)

// open returns NetBox as the caller of the running tool may see it.
func (s *Toolset) open(ctx context.Context) (*query.DB, *netbox.Catalog, error) {
	db, err := s.DB(ferrule.CallFrom(ctx).Principal)
	if err != nil {
		return nil, nil, err
	}
	cat, err := db.Catalog(ctx)
	return db, cat, err
}

// dated adds a snapshot's date to a note.
func dated(note string, db *query.DB) string {
	if s := db.Snapshot(); s != nil {
		return strings.TrimSpace(note + " " + Display(&query.Result{Taken: s.Taken}).Note)
	}
	return note
}

// reading makes a read-only tool that is given NetBox as its caller may see it.
func reading[In any](s *Toolset, name, description string, run func(context.Context, *query.DB, In) (ferrule.Output, error)) *ferrule.Tool {
	tool := ferrule.NewTool(name, description, func(ctx context.Context, in In) (ferrule.Output, error) {
		db, err := s.DB(ferrule.CallFrom(ctx).Principal)
		if err != nil {
			return ferrule.Output{}, err
		}
		return run(ctx, db, in)
	})
	tool.ReadOnly = true
	return tool
}

// tableOutput dates a table and previews it. The model cannot narrow these
// tables as it can a statement's, so it reads more of them.
func tableOutput(d *ferrule.Display, db *query.DB) ferrule.Output {
	d.Note = dated(d.Note, db)
	out := ferrule.TextOutput(Preview(d, 4*previewRows))
	out.Display = d
	return out
}
