package knowledge

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ferrule/ferrule/knowledge/internal/store"
	"github.com/ferrule/ferrule/knowledge/internal/terms"
)

// A Hit is a passage or a record that a search found.
type Hit struct {
	// ID is a record's id, or a passage's source and place in it, as in "bgp.md#3".
	ID string `json:"id"`
	// Score is from 0 to 1: the share of the best hit's BM25, the cosine, or the
	// fused rank, by [Mode].
	Score float64 `json:"score"`
	// Source is a path within the source folder, the source file's name, or the URL.
	Source   string            `json:"source"`
	Text     string            `json:"text"`
	Headings []string          `json:"headings,omitempty"` // outermost first
	Page     int               `json:"page,omitempty"`     // or slide
	Meta     map[string]string `json:"meta,omitempty"`     // see [Records]
}

// maxQuery keeps a query within what embedding models take.
const maxQuery = 16 << 10

// Search returns the best hits, best first, from the index as last updated. The
// query is plain text: no character or word in it is an operator.
func (ix *Index) Search(ctx context.Context, query string) ([]Hit, error) {
	hits, _, err := ix.search(ctx, query)
	return hits, err
}

func (ix *Index) search(ctx context.Context, query string) (hits []Hit, info store.Info, err error) {
	switch query = strings.TrimSpace(query); {
	case query == "":
		return nil, info, errors.New("the query is empty")
	case len(query) > maxQuery:
		return nil, info, errors.New("the query is longer than 16 KiB")
	}
	var vector []float32
	if ix.cfg.Ranking.Mode != Keyword {
		vectors, err := ix.embed(ctx, []string{query})
		if err != nil {
			return nil, info, err
		}
		vector = vectors[0]
	}
	err = ix.store.View(ctx, func(v store.View) error {
		switch info = v.Info(); {
		case info.Generation == 0:
			return errors.New("the index has not been built yet")
		case info.Chunks == 0:
			return nil
		case vector != nil && info.Model != ix.cfg.EmbeddingModel:
			return errors.New("the index was not built with this embedding model: update it")
		case vector != nil && len(vector) != info.Dimensions:
			return fmt.Errorf("the embedder now gives %d dimensions and the index has %d: rebuild it by force", len(vector), info.Dimensions)
		}
		matches, err := ix.rank(ctx, v, query, vector)
		if err == nil {
			hits, err = ix.hits(ctx, v, matches)
		}
		return err
	})
	return hits, info, err
}

func (ix *Index) rank(ctx context.Context, v store.View, query string, vector []float32) ([]store.Match, error) {
	r := ix.cfg.Ranking
	if r.Mode == Semantic {
		return v.Nearest(ctx, vector, r.TopK)
	}
	words, identifiers := terms.Query(query)
	if r.Mode == Keyword {
		matches, err := v.Keyword(ctx, words, r.TopK)
		for i := len(matches) - 1; i >= 0; i-- {
			matches[i].Score /= matches[0].Score
		}
		return matches, err
	}
	depth := max(100, r.TopK)
	keyword, err := v.Keyword(ctx, words, depth)
	if err != nil {
		return nil, err
	}
	semantic, err := v.Nearest(ctx, vector, depth)
	if err != nil {
		return nil, err
	}
	exact, err := v.Keyword(ctx, identifiers, depth)
	if err != nil {
		return nil, err
	}
	return r.fuse(semantic, keyword, exact), nil
}

// fuse merges rankings by reciprocal rank. Embeddings cannot tell 10.1.2.3 from
// 10.1.2.4, so for the exact matches of an identifier the keyword rank stands in
// for a worse semantic one.
func (r Ranking) fuse(semantic, keyword, exact []store.Match) []store.Match {
	type credit struct{ semantic, keyword float64 }
	credits := map[int64]credit{}
	worth := func(i int) float64 { return float64(r.K+1) / float64(r.K+1+i) }
	for i, m := range semantic {
		credits[m.ID] = credit{semantic: worth(i)}
	}
	for i, m := range keyword {
		credits[m.ID] = credit{credits[m.ID].semantic, worth(i)}
	}
	for _, m := range exact {
		if c := credits[m.ID]; c.keyword > c.semantic && r.KeywordWeight > 0 {
			credits[m.ID] = credit{c.keyword, c.keyword}
		}
	}
	var fused []store.Match
	for id, c := range credits {
		if score := r.SemanticWeight*c.semantic + r.KeywordWeight*c.keyword; score > 0 {
			fused = append(fused, store.Match{ID: id, Score: score / (r.SemanticWeight + r.KeywordWeight)})
		}
	}
	slices.SortFunc(fused, func(a, b store.Match) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(credits[b.ID].keyword, credits[a.ID].keyword), cmp.Compare(a.ID, b.ID))
	})
	return fused[:min(len(fused), r.TopK)]
}

func (ix *Index) hits(ctx context.Context, v store.View, matches []store.Match) ([]Hit, error) {
	var ids []int64
	var hits []Hit
	for _, m := range matches {
		if score := min(max(m.Score, 0), 1); score >= ix.cfg.Ranking.MinScore {
			ids, hits = append(ids, m.ID), append(hits, Hit{Score: score})
		}
	}
	chunks, err := v.Chunks(ctx, ids)
	if err != nil {
		return nil, err
	}
	for i, id := range ids {
		if err := hits[i].decode(chunks[id]); err != nil {
			return nil, fmt.Errorf("the index is damaged: %w", err)
		}
	}
	return hits, nil
}

// encode returns the stored form of a hit: a line of JSON that cites it, then its
// text, which is most of it and needs no escapes.
func (h Hit) encode() []byte {
	text := h.Text
	h.Text = ""
	citation, _ := json.Marshal(h) // it holds only strings and finite numbers
	return append(append(slices.Grow(citation, 1+len(text)), '\n'), text...)
}

func (h *Hit) decode(stored []byte) error {
	citation, text, _ := strings.Cut(string(stored), "\n")
	score := h.Score
	err := json.Unmarshal([]byte(citation), h)
	h.Score, h.Text = score, text
	return err
}

// embed returns a vector of length 1 for each text, or an error.
func (ix *Index) embed(ctx context.Context, texts []string) ([][]float32, error) {
	vectors, err := ix.cfg.Embedder.Embed(ctx, texts)
	if err != nil {
		return nil, fmt.Errorf("embed: %w", err)
	}
	if len(vectors) != len(texts) {
		return nil, fmt.Errorf("embed: got %d vectors for %d texts", len(vectors), len(texts))
	}
	units := make([][]float32, len(vectors))
	for i, v := range vectors {
		var sum float64
		for _, x := range v {
			sum += float64(x) * float64(x)
		}
		if sum == 0 || math.IsNaN(sum) || math.IsInf(sum, 0) {
			return nil, errors.New("embed: got a vector that is empty, zero or not a number")
		}
		scale := 1 / math.Sqrt(sum)
		units[i] = make([]float32, len(v))
		for j, x := range v {
			units[i][j] = float32(float64(x) * scale)
		}
	}
	return units, nil
}
