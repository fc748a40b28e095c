package knowledge_test

import (
	"context"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ferrule/ferrule/knowledge"
)

// fakeEmbedder counts words, leaving out those with digits as a real model all
// but does, and knows that a car is an automobile.
type fakeEmbedder struct {
	dimensions int
	before     func(texts []string) error

	mu    sync.Mutex
	texts []string
}

func (e *fakeEmbedder) Embed(_ context.Context, texts []string) ([][]float32, error) {
	if e.before != nil {
		if err := e.before(texts); err != nil {
			return nil, err
		}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.texts = append(e.texts, texts...)
	vectors := make([][]float32, len(texts))
	for i, text := range texts {
		vectors[i] = make([]float32, e.dimensions)
		vectors[i][0] = 0.1
		for word := range strings.FieldsSeq(strings.ReplaceAll(strings.ToLower(text), "automobile", "car")) {
			if !strings.ContainsAny(word, "0123456789") {
				vectors[i][int(crc32.ChecksumIEEE([]byte(word)))%e.dimensions]++
			}
		}
	}
	return vectors, nil
}

// embedded returns the texts seen since it was last called.
func (e *fakeEmbedder) embedded() []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	texts := e.texts
	e.texts = nil
	return texts
}

// A place gives a config the store of the named index, in one kind of database.
type place func(t *testing.T, cfg *knowledge.Config, name string)

func inFile(_ *testing.T, cfg *knowledge.Config, name string) { cfg.Path = name + " #1?.db" }

type fixture struct {
	*testing.T
	place    place
	dir      string
	cfg      knowledge.Config
	embedder *fakeEmbedder
}

func newFixture(t *testing.T, p place, files ...string) *fixture {
	f := &fixture{T: t, place: p, dir: filepath.Join(t.TempDir(), "docs"), embedder: &fakeEmbedder{dimensions: 67}}
	f.cfg = knowledge.Config{Source: f.dir, Embedder: f.embedder, EmbeddingModel: "fake", Ranking: knowledge.Ranking{Mode: knowledge.Keyword}}
	f.write(files...)
	return f
}

// write takes names and contents in turn.
func (f *fixture) write(files ...string) {
	f.Helper()
	for i := 0; i+1 < len(files); i += 2 {
		path := filepath.Join(f.dir, files[i])
		f.check(os.MkdirAll(filepath.Dir(path), 0o700))
		f.check(os.WriteFile(path, []byte(files[i+1]), 0o600))
	}
}

func (f *fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) fails(err error, want string) {
	f.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		f.Fatalf("got error %v, want %q", err, want)
	}
}

func (f *fixture) equal(got, want any) {
	f.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		f.Error(diff)
	}
}

func (f *fixture) open() *knowledge.Index {
	f.Helper()
	cfg := f.cfg
	f.place(f.T, &cfg, f.dir)
	ix, err := knowledge.Open(f.Context(), cfg)
	f.check(err)
	f.Cleanup(func() { f.check(ix.Close()) })
	return ix
}

func (f *fixture) update(ix *knowledge.Index) *knowledge.Report {
	f.Helper()
	report, err := ix.Update(f.Context(), nil)
	f.check(err)
	return report
}

func (f *fixture) build() *knowledge.Index {
	f.Helper()
	ix := f.open()
	f.update(ix)
	return ix
}

func (f *fixture) search(ix *knowledge.Index, query string) []knowledge.Hit {
	f.Helper()
	hits, err := ix.Search(f.Context(), query)
	f.check(err)
	return hits
}

// ids returns those of the hits, separated by spaces.
func (f *fixture) ids(ix *knowledge.Index, query string) string {
	f.Helper()
	var ids []string
	for _, h := range f.search(ix, query) {
		ids = append(ids, h.ID)
	}
	return strings.Join(ids, " ")
}
