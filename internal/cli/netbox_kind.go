package cli

import (
	"cmp"
	"context"

	"github.com/ferrule/ferrule/agentfile"
	"github.com/ferrule/ferrule/netbox/toolset"
)

// netboxKind builds a tool of type netbox. Flags outrank the entry, and the
// entry outranks the environment.
func (a *app) netboxKind(ctx context.Context, s *agentfile.Setup) error {
	entry := s.Tool.NetBox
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
	if !entry.AllowChanges && !source.allowChanges {
		return nil
	}
	journal, err := a.openJournal(ctx, db)
	if err != nil {
		return err
	}
	s.OnClose(journal.Close)
	s.AddToolset(set.Changes(journal, cmp.Or(int(source.maxChanges), entry.MaxChanges)))
	s.Allow(toolset.ProposeTool)
	s.Allow(toolset.JournalTool)
	return nil
}
