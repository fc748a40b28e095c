package sqlite

import (
	"path/filepath"
	"testing"

	"github.com/ferrule/ferrule/knowledge/internal/store/storetest"
)

func TestNearest(t *testing.T) {
	s, err := Open(t.Context(), filepath.Join(t.TempDir(), "index.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	storetest.Nearest(t, s, 9001) // enough to be scanned in parts
}
