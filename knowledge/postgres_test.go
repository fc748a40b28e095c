//go:build real

package knowledge_test

import (
	"os"
	"testing"

	"github.com/ferrule/ferrule/knowledge"
	"github.com/ferrule/ferrule/knowledge/pgvector"
)

func TestRealPostgres(t *testing.T) {
	url := os.Getenv("FERRULE_TEST_POSTGRES")
	if url == "" {
		t.Fatal(`FERRULE_TEST_POSTGRES is not set: run eval "$(scripts/postgres up)"`)
	}
	testContract(t, func(t *testing.T, cfg *knowledge.Config, name string) {
		var err error
		if cfg.Store, err = pgvector.Open(t.Context(), url, name); err != nil {
			t.Fatal(err)
		}
	})
}
