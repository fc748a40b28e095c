package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/ferrule/ferrule/knowledge"
)

//go:embed peer.py
var peerScript string

// recorded answers from memory, which takes the embedder's time out of a measure.
type recorded map[string][]float32

func (r recorded) Embed(_ context.Context, texts []string) ([][]float32, error) {
	vectors := make([][]float32, len(texts))
	for i, text := range texts {
		vectors[i] = r[text]
	}
	return vectors, nil
}

type recorder struct {
	knowledge.Embedder
	seen chan recorded // holds the one map, as a lock
}

func (r recorder) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	vectors, err := r.Embedder.Embed(ctx, texts)
	seen := <-r.seen
	for i, v := range vectors {
		seen[texts[i]] = v
	}
	r.seen <- seen
	return vectors, err
}

// peer indexes the corpus as Markdown files and searches it by keyword, here and
// with HoloDeck's hierarchical_document tool.
func (b *bench) peer(ctx context.Context) error {
	docs, queries := filepath.Join(b.dir, "docs"), filepath.Join(b.dir, "queries.jsonl")
	err := errors.Join(os.Mkdir(docs, 0o700), writeItems(queries, b.data.queries))
	for _, doc := range b.data.corpus {
		err = errors.Join(err, os.WriteFile(filepath.Join(docs, doc.ID+".md"), []byte("# "+doc.Title+"\n\n"+doc.Text+"\n"), 0o600))
	}
	if err != nil {
		return err
	}

	cfg := b.withEmbedder(knowledge.Config{Source: docs, Chunking: knowledge.Chunking{Tokens: 800, Overlap: 50}})
	cfg.Ranking.Mode = knowledge.Keyword
	vectors := recorded{}
	rec := recorder{cfg.Embedder, make(chan recorded, 1)}
	rec.seen <- vectors
	cfg.Embedder, cfg.Path = rec, filepath.Join(b.dir, "recording.db")
	ix, err := knowledge.Open(ctx, cfg)
	if err != nil {
		return err
	}
	if _, err = ix.Update(ctx, nil); errors.Join(err, ix.Close()) != nil {
		return err
	}
	cfg.Embedder, cfg.Path = vectors, ""
	stop := stopwatch()
	if ix, err = b.open(ctx, cfg); err != nil {
		return err
	}
	defer ix.Close()
	ingest := stop()
	run, err := b.searchAll(ctx, ix)
	if err != nil {
		return err
	}

	cmd := exec.CommandContext(ctx, b.python, "-c", peerScript, docs, queries, b.embeddings)
	cmd.Dir, cmd.Stderr = b.dir, os.Stderr
	cmd.Env = []string{"HOME=" + b.dir, "PATH=" + filepath.Dir(b.python), "LITELLM_LOCAL_MODEL_COST_MAP=True", "DEEPEVAL_TELEMETRY_OPT_OUT=1"}
	out, err := cmd.Output()
	if err != nil {
		return fmt.Errorf("run HoloDeck: %w", err)
	}
	var peer struct {
		Ingest, Search cost
		Found          [][]string
	}
	if err := json.Unmarshal(out, &peer); err != nil {
		return err
	}
	compare := func(name string, ours, theirs cost) {
		fmt.Printf("%s: Ferrule %v, HoloDeck %v: %.0f times faster (CPU %.0f)\n", name, ours, theirs, theirs.Wall/ours.Wall, theirs.CPU/ours.CPU)
	}
	compare(fmt.Sprintf("ingest %d files, without the embedder", len(b.data.corpus)), ingest, peer.Ingest)
	compare(fmt.Sprintf("%d keyword searches", len(b.data.queries)), run.cost, peer.Search)
	found := run.ids(func(h knowledge.Hit) string { return strings.TrimSuffix(h.Source, ".md") })
	fmt.Printf("keyword nDCG@10: Ferrule %.4f, HoloDeck %.4f\n", b.data.ndcg(found), b.data.ndcg(peer.Found))
	return nil
}
