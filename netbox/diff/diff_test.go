package diff_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/netbox/diff"
	"github.com/ferrule/ferrule/netbox/netboxtest"
	"github.com/ferrule/ferrule/netbox/query"
	"github.com/ferrule/ferrule/netbox/sample/sampletest"
)

func TestCompare(t *testing.T) {
	before := sampletest.Open(t, `UPDATE devices SET tags = '["a","b"]' WHERE id = 1; INSERT INTO tenants(id, display, name) VALUES (90, 'Old', 'Old')`)
	after := sampletest.Open(t, `
		UPDATE devices SET tags = '["b","a"]', last_updated = '2030-01-01', interface_count = 9 WHERE id = 1;
		UPDATE devices SET site_id = 1, status = 'failed' WHERE id = 171;
		UPDATE interfaces SET enabled = 1 WHERE id = 2026;
		INSERT INTO tenants(id, display, name, tags) VALUES (91, 'New', 'New', '[]');
		UPDATE _ferrule SET snapshot = json_set(snapshot, '$.Missing.vlans', 'it was left out')`)
	left := -1
	result, err := diff.Compare(t.Context(), before, after, &diff.Options{Progress: func(done, total int) { left = total - done }})
	if err != nil || left != 0 {
		t.Fatalf("%v, with %d tables left", err, left)
	}
	display, err := result.Display(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	want := []ferrule.Change{
		{Action: "update", Subject: "dcim.device buf-sw01 #171", Fields: []ferrule.FieldChange{
			{Field: "site", Old: "Buffalo #5", New: "Albany #1"}, {Field: "status", Old: "active", New: "failed"},
		}},
		{Action: "update", Subject: "dcim.interface sea-sw02 TenGigabitEthernet1/1/2 #2026", Fields: []ferrule.FieldChange{{Field: "enabled", Old: "false", New: "true"}}},
		{Action: "delete", Subject: "tenancy.tenant Old #90", Fields: []ferrule.FieldChange{{Field: "name", Old: "Old"}}},
		{Action: "create", Subject: "tenancy.tenant New #91", Fields: []ferrule.FieldChange{{Field: "name", New: "New"}}},
	}
	if d := cmp.Diff(want, display.Diff); d != "" {
		t.Error(d)
	}
	if !slices.Contains(result.Skipped, "vlans") || !strings.Contains(display.Note, "Not compared") {
		t.Errorf("the missing table is not reported: %s", display.Note)
	}
	if _, err := diff.Compare(t.Context(), before, after, &diff.Options{Tables: []string{"vlans"}}); err == nil {
		t.Error("compared a table that one side lacks")
	}
}

func TestChangesAtTheEdgesOfChunks(t *testing.T) {
	const fill = `DELETE FROM rirs;
		WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 2 FROM n WHERE i < 80000) INSERT INTO rirs(id, name) SELECT i, 'x' FROM n;`
	after := sampletest.Open(t, fill+"DELETE FROM rirs WHERE id = 40000; INSERT INTO rirs(id) VALUES (1), (40001), (80001)")
	result, err := diff.Compare(t.Context(), sampletest.Open(t, fill), after, &diff.Options{Tables: []string{"rirs"}})
	if err != nil {
		t.Fatal(err)
	}
	var ids []int64
	for _, c := range result.Changes {
		ids = append(ids, c.ID)
	}
	if !slices.Equal(ids, []int64{1, 40000, 40001, 80001}) {
		t.Errorf("got %v", ids)
	}
}

func TestSummaryDescribesTheSides(t *testing.T) {
	srv := netboxtest.NewServer(t)
	client := srv.Client(t)
	snapshot := func() *query.DB {
		path := filepath.Join(t.TempDir(), "snapshot.db")
		if _, err := query.WriteSnapshot(t.Context(), client, path, &query.SnapshotOptions{Tables: []string{"sites"}}); err != nil {
			t.Fatal(err)
		}
		db, err := query.OpenSnapshot(path)
		if err != nil {
			t.Fatal(err)
		}
		return db
	}
	first, second, foreign := snapshot(), snapshot(), snapshot()
	foreign.Snapshot().Reader = "another"
	srv.Delete("dcim/sites/", 4)
	first.Snapshot().Taken = time.Date(2026, 1, 1, 8, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		before, after *query.DB
		want          string
	}{
		{first, query.Live(client), "in 1 table, from 2026-01-01 08:00 UTC to now."},
		{foreign, query.Live(client), "an object that only one may see looks created or deleted."},
		{second, first, "to 2026-01-01 08:00 UTC. The first snapshot is the later one, so each change is shown undone."},
	} {
		result, err := diff.Compare(t.Context(), c.before, c.after, &diff.Options{Tables: []string{"sites"}})
		if err != nil {
			t.Fatal(err)
		}
		if got := result.Summary(); !strings.HasSuffix(got, c.want) {
			t.Errorf("got %q, want it to end %q", got, c.want)
		}
	}
}
