//go:build real

package pgvector

import (
	"os"
	"strings"
	"testing"

	"github.com/ferrule/ferrule/knowledge/internal/store/storetest"
)

func open(t *testing.T) (db *database, again func() error) {
	url, name := os.Getenv("FERRULE_TEST_POSTGRES"), t.TempDir()
	if url == "" {
		t.Fatal(`FERRULE_TEST_POSTGRES is not set: run eval "$(scripts/postgres up)"`)
	}
	s, err := Open(t.Context(), url, name)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s.(*database), func() error { _, err := Open(t.Context(), url, name); return err }
}

func TestRealGraph(t *testing.T) {
	db, _ := open(t)
	storetest.Nearest(t, db, graphFrom)
	if _, err := db.pool.Exec(t.Context(), db.sql(`DROP INDEX @graph_37`)); err != nil {
		t.Errorf("there was no graph: %v", err)
	}
}

func TestRealNewerFormatIsRefused(t *testing.T) {
	db, again := open(t)
	if _, err := db.pool.Exec(t.Context(), db.sql(`UPDATE @info SET version = version + 1`)); err != nil {
		t.Fatal(err)
	}
	if err := again(); err == nil || !strings.Contains(err.Error(), "a newer version") {
		t.Errorf("got %v", err)
	}
}
