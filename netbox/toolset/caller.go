package toolset

import (
	"context"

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
		return note + " " + Display(&query.Result{Taken: s.Taken}).Note
	}
	return note
}
