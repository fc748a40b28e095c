package cli

import (
	"context"

	"github.com/ferrule/ferrule/agentfile"
	"github.com/ferrule/ferrule/netbox/toolset"
)

// netboxKind builds a tool of type netbox. Flags outrank the entry, and the
// entry outranks the environment.
func (a *app) netboxKind(ctx context.Context, s *agentfile.Setup) error {
	entry := s.Tool.NetBox
	if entry.AllowChanges {
		s.Errorf("allow_changes", "is not supported: these tools only read NetBox")
	}
	if s.Offline {
		return nil
	}
	source := a.netbox
	source.url, source.token = entry.URL, entry.Token
	if !source.sample && source.snapshot == "" {
		source.sample, source.snapshot = entry.Sample, entry.Snapshot
	}
	db, err := a.openNetBoxFrom(source)
	if err != nil {
		return err
	}
	if s.Checking {
		if _, err := db.Catalog(ctx); err != nil {
			return err
		}
	}
	set := toolset.New(db)
	a.netbox.toolsets = append(a.netbox.toolsets, set)
	s.AddToolset(set)
	return nil
}
