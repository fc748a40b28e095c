//go:build real

package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/ferrule/ferrule/knowledge"
)

func TestRealSciFact(t *testing.T) {
	dir := os.Getenv("FERRULE_TEST_DATA")
	if dir == "" {
		t.Skip("FERRULE_TEST_DATA is not set")
	}
	data, err := loadCollection(filepath.Join(dir, "scifact"))
	if err != nil {
		t.Fatal(err)
	}
	embeddings, postgres := os.Getenv("FERRULE_TEST_EMBEDDINGS"), os.Getenv("FERRULE_TEST_POSTGRES")
	if embeddings == "" || postgres == "" {
		t.Fatal("FERRULE_TEST_EMBEDDINGS or FERRULE_TEST_POSTGRES is not set: run .ci/steps/50-knowledge")
	}
	for name, url := range map[string]string{"embedded": "", "postgres": postgres} {
		b := bench{data: data, dir: t.TempDir(), embeddings: embeddings, postgres: url}
		for mode, least := range map[knowledge.Mode]float64{knowledge.Keyword: 0.68, knowledge.Hybrid: 0.71} {
			ndcg, _, err := b.score(t.Context(), knowledge.Ranking{Mode: mode})
			if err != nil || ndcg < least {
				t.Errorf("%s, %s: nDCG@10 is %.4f, want at least %v: %v", name, mode, ndcg, least, err)
			}
		}
	}
}
