package main

import (
	"cmp"
	"context"
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/ferrule/ferrule/knowledge"
)

const dimensions = 384

// synthetic gives each text a vector near one of a thousand topics, so that, as
// with a real model, many neighbours are nearly as close as the nearest.
type synthetic struct{}

func (synthetic) Embed(_ context.Context, texts []string) ([][]float32, error) {
	vectors := make([][]float32, len(texts))
	for i, text := range texts {
		h := fnv.New64a()
		h.Write([]byte(text))
		noise := rand.New(rand.NewPCG(h.Sum64(), 1))           //nolint:gosec // it must repeat
		topic := rand.New(rand.NewPCG(noise.Uint64N(1000), 2)) //nolint:gosec // it must repeat
		vectors[i] = make([]float32, dimensions)
		for j := range vectors[i] {
			vectors[i][j] = float32(topic.NormFloat64() + noise.NormFloat64())
		}
	}
	return vectors, nil
}

// scale searches a large index, whose records are the corpus's sentences shuffled.
func (b *bench) scale(ctx context.Context) error {
	var sentences []string
	for _, doc := range b.data.corpus {
		sentences = append(sentences, strings.Split(doc.Text, ". ")...)
	}
	random := rand.New(rand.NewPCG(1, 1)) //nolint:gosec // it must repeat
	records, texts := make([]item, b.chunks), make([]string, b.chunks)
	for i := range records {
		for range 8 {
			texts[i] += sentences[random.IntN(len(sentences))] + ". "
		}
		texts[i] = strings.Join(strings.Fields(texts[i]), " ")
		records[i] = item{ID: strconv.Itoa(i), Text: texts[i]}
	}
	cfg := knowledge.Config{
		Source: filepath.Join(b.dir, "records.jsonl"), Records: &knowledge.Records{ID: "_id", Text: []string{"text"}},
		Embedder: synthetic{}, EmbeddingModel: "synthetic",
	}
	if err := writeItems(cfg.Source, records); err != nil {
		return err
	}
	for _, step := range []struct {
		name string
		mode knowledge.Mode
	}{{"build", knowledge.Hybrid}, {"open unchanged", knowledge.Keyword}, {"open unchanged", knowledge.Semantic}} {
		cfg.Ranking.Mode = step.mode
		stop := stopwatch()
		ix, err := b.open(ctx, cfg)
		if err != nil {
			return err
		}
		fmt.Printf("%s, %d chunks: %v\n", step.name, b.chunks, stop())
		run, err := b.searchAll(ctx, ix)
		if err := cmp.Or(err, ix.Close()); err != nil {
			return err
		}
		fmt.Printf("%s search: %v; slowest, which loads the index, %v\n", step.mode, run, slices.Max(run.times))
		if step.mode == knowledge.Semantic {
			fmt.Printf("share of an exact search's top ten: %.4f\n", b.recall(ctx, texts, run))
		}
	}
	return nil
}

func (b *bench) recall(ctx context.Context, texts []string, run searchRun) float64 {
	vectors, _ := synthetic{}.Embed(ctx, texts)
	dot := func(a, b []float32) (sum float64) {
		for i := range a {
			sum += float64(a[i] * b[i])
		}
		return sum
	}
	lengths := make([]float64, len(vectors))
	for i, v := range vectors {
		lengths[i] = math.Sqrt(dot(v, v))
	}
	queries := b.data.queries[:min(len(b.data.queries), 100)]
	found := 0
	for i, q := range queries {
		query, _ := synthetic{}.Embed(ctx, []string{strings.TrimSpace(q.Text)})
		cosines := make([]float64, len(vectors))
		for j, v := range vectors {
			cosines[j] = dot(query[0], v) / lengths[j]
		}
		tenth := slices.Sorted(slices.Values(cosines))[len(cosines)-10]
		for _, h := range run.hits[i] {
			if j, _ := strconv.Atoi(h.ID); cosines[j] >= tenth {
				found++
			}
		}
	}
	return float64(found) / float64(10*len(queries))
}
