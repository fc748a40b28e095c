package query_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ferrule/ferrule/netbox/netboxtest"
	"github.com/ferrule/ferrule/netbox/query"
)

func TestSnapshotFile(t *testing.T) {
	_, db := live(t)
	path := filepath.Join(t.TempDir(), "s.db")
	write := func() error {
		_, err := query.WriteSnapshot(t.Context(), db.Client(), path, nil)
		return err
	}
	for range 2 { // the second replaces the first
		if err := write(); err != nil {
			t.Fatal(err)
		}
	}
	data, _ := os.ReadFile(path)
	if bytes.Contains(data, []byte(netboxtest.Secret)) || !bytes.Contains(data, []byte("staff")) {
		t.Error("want the wireless LAN without its secret")
	}
	snapshot, err := query.ReadSnapshot(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	if got := run(t, snapshot, "SELECT count(*) FROM devices", nil); text(got) != "12" || got.Taken.IsZero() {
		t.Errorf("got %s, taken %v", text(got), got.Taken)
	}

	newer := bytes.Clone(data)
	newer[63]++
	for want, content := range map[string][]byte{"newer than": newer, "not a NetBox snapshot": []byte("notes")} {
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		_, openErr := query.OpenSnapshot(path)
		for _, err := range []error{openErr, write()} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
		if now, _ := os.ReadFile(path); !bytes.Equal(now, content) {
			t.Error("the file was changed")
		}
	}
	if _, err := query.ReadSnapshot(bytes.NewReader(data[:len(data)/2]), int64(len(data)/2)); err == nil {
		t.Error("half a snapshot opened")
	}
}

func TestPartialSnapshot(t *testing.T) {
	_, db := live(t)
	wantError(t, snapshotOf(t, db, "sites"), "SELECT 1 FROM sites s LEFT JOIN devices d ON d.site_id = s.id", "no devices: it was left out")
}
