package knowledge_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ferrule/ferrule/knowledge"
)

func TestEmbedded(t *testing.T) { testContract(t, inFile) }

// testContract holds what an index does in every kind of database.
func testContract(t *testing.T, p place) {
	for name, test := range map[string]func(*fixture){
		"modes": testModes, "identifiers": testIdentifiers, "query is text": testQueryIsText,
		"incremental": testIncremental, "records": testRecords, "new model": testNewModel,
		"resume": testResume, "old or new": testOldOrNew, "three indexes": testThreeIndexes,
	} {
		t.Run(name, func(t *testing.T) { test(newFixture(t, p)) })
	}
}

func testModes(f *fixture) {
	f.write("a.md", "# Travel\n## Road\nautomobile hire", "sub/b.txt", "car parks charge for parking by the hour", "c.txt", "boats")
	ix := f.open()
	_, err := ix.Search(f.Context(), "car")
	f.fails(err, "not been built")
	f.update(ix)
	f.equal(f.search(ix, "hiring"), []knowledge.Hit{{ID: "a.md#1", Score: 1, Source: "a.md", Text: "automobile hire", Headings: []string{"Travel", "Road"}}})
	f.equal(f.ids(ix, "car"), "sub/b.txt#1")
	f.equal(f.ids(ix, "travel"), "a.md#1")
	f.cfg.Ranking = knowledge.Ranking{Mode: knowledge.Semantic, MinScore: 0.2}
	f.equal(f.ids(f.open(), "car"), "a.md#1 sub/b.txt#1")
	f.cfg.Ranking = knowledge.Ranking{TopK: 2}
	f.equal(f.ids(f.open(), "car"), "sub/b.txt#1 a.md#1")
}

func testIdentifiers(f *fixture) {
	for i := range 150 {
		f.write(fmt.Sprintf("near%d.txt", i), fmt.Sprintf("port xe-0/0/1%d has 10.1.2.3%[1]d", i))
	}
	f.write("exact.txt", "Billing for the Oslo customer goes over xe-0/0/1.100 from 10.1.2.3/31.")
	f.build()
	for _, f.cfg.Ranking = range []knowledge.Ranking{{Mode: knowledge.Keyword}, {SemanticWeight: 0.5, KeywordWeight: 0.3}} {
		ix := f.open()
		for _, query := range []string{"xe-0/0/1", "10.1.2.3", "which port has 10.1.2.3?"} {
			f.equal(f.search(ix, query)[0].Source, "exact.txt")
		}
	}
}

func testQueryIsText(f *fixture) {
	f.write("a.txt", "alpha")
	ix := f.build()
	for _, query := range []string{`"alpha`, `NOT alpha`, `beta AND alpha`, `NEAR(alpha`, `terms:alpha*`, `-alpha ^ {x} @ '); --`, "alpha\x00\xff"} {
		f.equal(f.ids(ix, query), "a.txt#1")
	}
	f.equal(f.ids(ix, `alp* "" ()`), "")
	f.equal(f.ids(ix, `?`), "")
}

func testIncremental(f *fixture) {
	f.write("a.md", "# One\napple\n# Two\npear", "b.md", "plum", "c.md", "fig")
	ix := f.build()
	f.equal(len(f.embedder.embedded()), 4)
	f.write("b.md", "plum")
	f.equal(f.update(ix), &knowledge.Report{Files: 3, Chunks: 4, Dimensions: 67})

	f.write("a.md", "# Zero\nlime\n# One\napple\n# Two\nkiwi")
	f.check(os.Rename(filepath.Join(f.dir, "b.md"), filepath.Join(f.dir, "moved.md")))
	f.check(os.Remove(filepath.Join(f.dir, "c.md")))
	f.equal(f.update(f.open()), &knowledge.Report{Files: 2, Chunks: 4, Dimensions: 67, Changed: 2, Removed: 2})
	f.equal(f.embedder.embedded(), []string{"Zero\n\nlime", "Two\n\nkiwi"})
	f.equal(f.ids(ix, "pear fig"), "")
	f.equal(f.ids(ix, "apple plum"), "a.md#2 moved.md#1")

	_, err := ix.Update(f.Context(), &knowledge.UpdateOptions{Force: true})
	f.check(err)
	f.equal(len(f.embedder.embedded()), 4)
	f.equal(f.ids(ix, "apple"), "a.md#2")

	f.check(os.RemoveAll(f.dir))
	_, err = ix.Update(f.Context(), nil)
	f.fails(err, "source "+f.dir)
	f.check(os.Mkdir(f.dir, 0o700))
	f.equal(f.update(ix), &knowledge.Report{Removed: 2})
	f.equal(f.ids(ix, "apple"), "")
}

func testRecords(f *fixture) {
	f.write("p.csv", "SKU;Name;Note;Price\nFAN-1;Fan;quiet;10\nPSU-2;Power;;20\nX;;;0\n")
	f.cfg.Source = filepath.Join(f.dir, "p.csv")
	f.cfg.Records = &knowledge.Records{ID: "sku", Text: []string{"name", "note"}, Meta: []string{"price"}, Separator: ": "}
	ix := f.build()
	f.equal(f.embedder.embedded(), []string{"Fan: quiet", "Power"})
	f.write("p.csv", "SKU;Name;Note;Price\nFAN-1;Fan;quiet;11\nPSU-2;Power;;20\n")
	f.update(ix)
	f.equal(len(f.embedder.embedded()), 0)
	f.equal(ix.Format(f.search(ix, "quiet")), "Found 1 result(s):\n\n[1] ID: FAN-1 | Score: 1.00 | Source: p.csv\nFan: quiet\nMetadata: price: 11")

	f.write("p.csv", "SKU;Title\n")
	_, err := ix.Update(f.Context(), nil)
	f.fails(err, `p.csv: there is no column "name": found SKU, Title`)
	f.equal(f.ids(ix, "psu-2"), "PSU-2")
}

func testNewModel(f *fixture) {
	f.write("a.txt", "car", "b.txt", "boat")
	f.cfg.Ranking = knowledge.Ranking{Mode: knowledge.Semantic, TopK: 1}
	f.build()
	f.cfg.EmbeddingModel = "another"
	ix := f.open()
	_, err := ix.Search(f.Context(), "car")
	f.fails(err, "not built with this embedding model")
	f.embedder.embedded()
	f.update(ix)
	f.equal(f.embedder.embedded(), []string{"car", "boat"})

	// Another model under the same name shows in the size of its vectors.
	f.embedder.dimensions = 31
	_, err = ix.Search(f.Context(), "car")
	f.fails(err, "31 dimensions")
	f.write("c.txt", "train")
	f.equal(f.update(ix).Chunks, 3)
	f.equal(f.ids(ix, "automobile"), "a.txt#1")
}

func testResume(f *fixture) {
	f.write("a.md", "old")
	ix := f.build()
	var sections strings.Builder
	for i := range 200 {
		fmt.Fprintf(&sections, "# S\nfresh n%d\n", i)
	}
	f.write("a.md", sections.String()+"# S\nlast")
	f.embedder.before = func(texts []string) error {
		if slices.Contains(texts, "S\n\nlast") {
			return errors.New("quota")
		}
		return nil
	}
	_, err := ix.Update(f.Context(), nil)
	f.fails(err, "quota")
	f.equal(f.ids(ix, "old fresh"), "a.md#1")
	f.cfg.Ranking.Mode = knowledge.Semantic
	f.equal(f.ids(f.open(), "fresh"), "a.md#1")

	f.embedder.before = nil
	f.embedder.embedded()
	var progress knowledge.Progress
	report, err := f.open().Update(f.Context(), &knowledge.UpdateOptions{Progress: func(p knowledge.Progress) { progress = p }})
	f.check(err)
	f.equal(report.Chunks, 201)
	f.equal(len(f.embedder.embedded()), 9)
	f.equal(progress, knowledge.Progress{FilesRead: 1, Files: 1, ChunksStored: 9, Chunks: 9})
	f.equal(f.ids(ix, "old n7"), "a.md#8")
}

func testOldOrNew(f *fixture) {
	const files = 150
	edition := func(n int) {
		for i := range files {
			f.write(fmt.Sprint(i, ".txt"), fmt.Sprint("edition ", n))
		}
	}
	f.cfg.Ranking.TopK = 2 * files
	edition(1)
	writer, reader := f.build(), f.open()
	edition(2)
	started, proceed, done := make(chan bool, files), make(chan bool), make(chan error)
	f.embedder.before = func([]string) error { started <- true; <-proceed; return nil }
	go func() { _, err := writer.Update(f.Context(), nil); done <- err }()
	<-started
	_, err := reader.Update(f.Context(), &knowledge.UpdateOptions{NoWait: true})
	f.equal(errors.Is(err, knowledge.ErrBusy), true)
	f.equal(f.search(reader, "edition")[0].Text, "edition 1")
	close(proceed)
	for finished := false; ; {
		hits := f.search(reader, "edition")
		if len(hits) != files || slices.ContainsFunc(hits, func(h knowledge.Hit) bool { return h.Text != hits[0].Text }) {
			f.Errorf("a search saw a mixture, in %d hits", len(hits))
		}
		if finished {
			f.equal(hits[0].Text, "edition 2")
			return
		}
		select {
		case err := <-done:
			f.check(err)
			finished = true
		default:
		}
	}
}

func testThreeIndexes(f *fixture) {
	indexes := map[string]*knowledge.Index{}
	for _, name := range []string{"hr.txt", "it.txt", "law.txt"} {
		g := newFixture(f.T, f.place, name, "policy")
		g.cfg.Ranking.Mode = knowledge.Hybrid
		indexes[name] = g.build()
	}
	for name, ix := range indexes {
		f.equal(f.ids(ix, "policy"), name+"#1")
	}
}
