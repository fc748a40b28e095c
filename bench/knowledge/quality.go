package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/ferrule/ferrule/knowledge"
	"github.com/ferrule/ferrule/llm/openai"
)

type item struct {
	ID    string `json:"_id"`
	Title string `json:"title,omitempty"`
	Text  string `json:"text"`
}

type collection struct {
	corpus, queries []item
	gains           map[string]map[string]float64 // by query, then document
}

func loadCollection(dir string) (*collection, error) {
	corpus, err1 := os.ReadFile(filepath.Join(dir, "corpus.jsonl.gz"))
	queries, err2 := os.ReadFile(filepath.Join(dir, "queries.jsonl"))
	labels, err3 := os.ReadFile(filepath.Join(dir, "qrels.tsv"))
	if err := errors.Join(err1, err2, err3); err != nil {
		return nil, err
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(corpus))
	if err != nil {
		return nil, err
	}
	c := &collection{gains: map[string]map[string]float64{}}
	for line := range strings.Lines(string(labels)) {
		if f := strings.Fields(line); len(f) == 3 {
			if gain, _ := strconv.ParseFloat(f[2], 64); gain > 0 { // which leaves out the header
				if c.gains[f[0]] == nil {
					c.gains[f[0]] = map[string]float64{}
				}
				c.gains[f[0]][f[1]] = gain
			}
		}
	}
	c.corpus, err1 = readItems(unzipped)
	c.queries, err2 = readItems(bytes.NewReader(queries))
	c.queries = slices.DeleteFunc(c.queries, func(q item) bool { return c.gains[q.ID] == nil })
	return c, errors.Join(err1, err2)
}

func readItems(r io.Reader) (items []item, err error) {
	for dec := json.NewDecoder(r); dec.More() && err == nil; {
		items = append(items, item{})
		err = dec.Decode(&items[len(items)-1])
	}
	return items, err
}

func writeItems(path string, items []item) error {
	var b bytes.Buffer
	for _, it := range items {
		if err := json.NewEncoder(&b).Encode(it); err != nil {
			return err
		}
	}
	return os.WriteFile(path, b.Bytes(), 0o600)
}

// ndcg returns the mean nDCG@10 of the document ids found for each query.
func (c *collection) ndcg(found [][]string) float64 {
	var sum float64
	for i, q := range c.queries {
		var actual, ideal float64
		unseen := maps.Clone(c.gains[q.ID])
		for rank, id := range found[i][:min(len(found[i]), 10)] {
			actual += unseen[id] / math.Log2(float64(rank+2))
			delete(unseen, id)
		}
		gains := slices.Sorted(maps.Values(c.gains[q.ID]))
		slices.Reverse(gains)
		for rank, gain := range gains[:min(len(gains), 10)] {
			ideal += gain / math.Log2(float64(rank+2))
		}
		sum += actual / ideal
	}
	return sum / float64(len(c.queries))
}

func (r searchRun) ids(id func(knowledge.Hit) string) [][]string {
	ids := make([][]string, len(r.hits))
	for i, hits := range r.hits {
		for _, h := range hits {
			ids[i] = append(ids[i], id(h))
		}
	}
	return ids
}

func (b *bench) withEmbedder(cfg knowledge.Config) knowledge.Config {
	client := openai.Embedder{Model: &openai.Model{Name: "all-MiniLM-L6-v2", BaseURL: b.embeddings}}
	cfg.Embedder, cfg.EmbeddingModel = client, client.ID()
	return cfg
}

// score indexes the corpus as records and returns the nDCG@10 of a ranking.
func (b *bench) score(ctx context.Context, ranking knowledge.Ranking) (float64, searchRun, error) {
	source := filepath.Join(b.dir, "corpus.jsonl")
	if err := writeItems(source, b.data.corpus); err != nil {
		return 0, searchRun{}, err
	}
	ix, err := b.open(ctx, b.withEmbedder(knowledge.Config{
		Source: source, Records: &knowledge.Records{ID: "_id", Text: []string{"title", "text"}}, Ranking: ranking,
	}))
	if err != nil {
		return 0, searchRun{}, err
	}
	defer ix.Close()
	run, err := b.searchAll(ctx, ix)
	if err != nil {
		return 0, run, err
	}
	return b.data.ndcg(run.ids(func(h knowledge.Hit) string { return h.ID })), run, nil
}

func (b *bench) quality(ctx context.Context) error {
	for _, r := range []struct {
		name string
		knowledge.Ranking
	}{
		{"keyword", knowledge.Ranking{Mode: knowledge.Keyword}},
		{"semantic", knowledge.Ranking{Mode: knowledge.Semantic}},
		{"hybrid", knowledge.Ranking{}},
		{"hybrid, weights 0.5 and 0.3", knowledge.Ranking{SemanticWeight: 0.5, KeywordWeight: 0.3}},
	} {
		ndcg, run, err := b.score(ctx, r.Ranking)
		if err != nil {
			return err
		}
		fmt.Printf("%-28s nDCG@10 %.4f  %v\n", r.name, ndcg, run)
	}
	return nil
}
