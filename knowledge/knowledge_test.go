package knowledge_test

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ncruces/go-sqlite3"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/knowledge"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/anthropic"
	"github.com/ferrule/ferrule/llm/llmtest"
)

func TestBadFilesAreNamed(t *testing.T) {
	f := newFixture(t, inFile, "broken.docx", "PK")
	ix := f.open()
	_, err := ix.Update(t.Context(), nil)
	f.fails(err, "nothing could be indexed: broken.docx: the file is broken")

	f.write("good.txt", "one\fword", "empty.md", " ", "photo.png", "word", "old.DOC", "word", ".env.txt", "word", "~$lock.docx", "")
	for range 2 {
		report := f.update(ix)
		f.equal(report.Problems, []string{
			"broken.docx: the file is broken or not an Office file: zip: not a valid zip file", "empty.md: the file has no text",
			"old.DOC: this format is not supported: save the file as .docx",
		})
		f.equal(report.Ignored, []string{"photo.png"})
	}
	out, err := ix.Tool("docs", "").Invoke(t.Context(), ferrule.Call{Input: []byte(`{"query":"word"}`)})
	f.check(err)
	hits, missing, _ := strings.Cut(llm.TextOf(out.Blocks), "\n\nNot searched: ")
	f.equal(hits, "Found 1 result(s):\n\n[1] Score: 1.00 | Source: good.txt | Page: 2\nword")
	f.equal(strings.HasPrefix(missing, "broken.docx: "), true)
}

func TestLinksAreFollowedOnce(t *testing.T) {
	f := newFixture(t, inFile, ".data/a.txt", "word")
	if err := os.Symlink(".data", filepath.Join(f.dir, "linked")); err != nil {
		t.Skip(err)
	}
	f.check(os.Symlink("..", filepath.Join(f.dir, ".data", "loop")))
	f.equal(f.ids(f.build(), "word"), "linked/a.txt#1")
}

func TestURL(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer dummy" {
			w.WriteHeader(http.StatusForbidden)
		}
		fmt.Fprint(w, "<html><h1>Wiki</h1>word")
	}))
	defer server.Close()
	f := newFixture(t, inFile)
	f.cfg.Source = server.URL + "/page?signature=secret"
	_, err := f.open().Update(t.Context(), nil)
	f.fails(err, server.URL+"/page: the server answered 403")
	f.cfg.Header = http.Header{"Authorization": {"Bearer dummy"}}
	f.equal(f.search(f.build(), "word"), []knowledge.Hit{
		{ID: server.URL + "/page#1", Score: 1, Source: server.URL + "/page", Text: "word", Headings: []string{"Wiki"}},
	})
}

type fixedEmbedder [][]float32

func (e fixedEmbedder) Embed(context.Context, []string) ([][]float32, error) { return e, nil }

func TestBadVectorsAreErrors(t *testing.T) {
	f := newFixture(t, inFile, "a.txt", "one", "b.txt", "two")
	for _, f.cfg.Embedder = range []fixedEmbedder{{{1}}, {{1}, {0}}, {{1}, {}}, {{1}, {float32(math.NaN())}}, {{1}, {1, 2}}} {
		_, err := f.open().Update(t.Context(), nil)
		f.fails(err, "embed: ")
	}
}

func TestSummaries(t *testing.T) {
	script := &llmtest.Model{Respond: func(req *llm.Request) llmtest.Reply {
		if strings.Contains(llmtest.LastText(req), "nightly") && strings.Contains(req.System, "collector") {
			return llmtest.Say("About the collector.")
		}
		return llmtest.Say("Background.")
	}}
	server := httptest.NewServer(&llmtest.API{Model: script})
	defer server.Close()
	text := "# A\nThe collector gathers flows.\n# B\nIt restarts nightly.\n" + strings.Repeat("# C\n"+strings.Repeat("Filler. ", 250)+"\n", 12)
	f := newFixture(t, inFile, "a.md", text, "short.md", "one chunk")
	f.cfg.Summaries = &knowledge.Summaries{Model: &anthropic.Model{Name: "haiku", APIKey: "dummy", BaseURL: server.URL}}
	ix := f.open()
	usage := f.update(ix).Usage
	f.equal(len(script.Requests()), 14)
	if usage.CacheHitRate() < 0.8 {
		t.Errorf("the document was not read from the cache: %+v", usage)
	}
	f.equal(f.search(ix, "collector restart")[0].Text, "It restarts nightly.")
	f.equal(f.ids(ix, "collector"), "a.md#1 a.md#2")
	f.equal(strings.Contains(strings.Join(f.embedder.embedded(), ""), "B\n\nAbout the collector.\n\nIt restarts"), true)

	f.write("a.md", "# New\nsection\n"+text)
	f.update(ix)
	f.equal(len(script.Requests()), 15)
}

func TestOtherFilesAreLeftUntouched(t *testing.T) {
	for change, want := range map[string]string{"user_version = 2": "a newer version", "application_id = 1": "another program's"} {
		f := newFixture(t, inFile)
		f.cfg.Path = filepath.Join(t.TempDir(), "index.db")
		ix, err := knowledge.Open(t.Context(), f.cfg)
		f.check(err)
		f.check(ix.Close())
		db, err := sqlite3.Open(f.cfg.Path)
		f.check(err)
		f.check(db.Exec("PRAGMA " + change))
		f.check(db.Close())
		before, err := os.ReadFile(f.cfg.Path)
		f.check(err)
		_, err = knowledge.Open(t.Context(), f.cfg)
		f.fails(err, want)
		after, err := os.ReadFile(f.cfg.Path)
		f.check(err)
		f.equal(bytes.Equal(before, after), true)
	}
}
