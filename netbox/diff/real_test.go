//go:build real

package diff_test

import (
	"testing"

	"github.com/ferrule/ferrule/netbox/diff"
	"github.com/ferrule/ferrule/netbox/netboxtest"
	"github.com/ferrule/ferrule/netbox/query"
	"github.com/ferrule/ferrule/netbox/sample/sampletest"
)

// The sample is a snapshot of the small network, so only the edit differs.
func TestRealSnapshotAgainstLive(t *testing.T) {
	before := sampletest.Open(t, "UPDATE devices SET serial = 'old' WHERE id = 171")
	result, err := diff.Compare(t.Context(), before, query.Live(netboxtest.Small.Client(t)),
		&diff.Options{Tables: []string{"sites", "devices", "cables", "prefixes", "circuits"}})
	if err != nil {
		t.Fatal(err)
	}
	if c := result.Changes; len(c) != 1 || c[0].ID != 171 || len(c[0].Fields) != 1 || c[0].Fields[0].Old != "old" {
		t.Errorf("got %+v", c)
	}
}
