package sqlite

import (
	"context"
	"slices"
	"sync"

	"github.com/ncruces/go-sqlite3"

	"github.com/ferrule/ferrule/knowledge/internal/store"
)

// keywords ranks by BM25 from FTS5's lists of occurrences. FTS5's own ranking
// looks up the length of every matching row, which is many times slower. Terms
// are only ever bound as values, so no query is read as FTS5 syntax.
type keywords struct {
	ids     []int64   // of the visible entries, ascending
	damping []float32 // BM25's allowance for the length of each
	scores  sync.Pool // of *[]float32, all zero

	mu       sync.Mutex
	postings map[string][]posting
	cached   int
}

// A posting is what one term adds to the score of one entry.
type posting struct {
	entry int32 // an index of keywords.ids
	score float32
}

const maxCached = 8 << 20 // postings, or 64 MB

func (v *view) loadKeywords() (*keywords, error) {
	k := &keywords{postings: map[string][]posting{}}
	k.scores.New = func() any { return new(make([]float32, len(k.ids))) }
	average := v.info.AverageLength()
	err := v.query(`SELECT id, length FROM entries WHERE id <= ? ORDER BY id`, func(row *sqlite3.Stmt) {
		k.ids = append(k.ids, row.ColumnInt64(0))
		k.damping = append(k.damping, float32(store.K1*(1-store.B+store.B*row.ColumnFloat(1)/average)))
	}, v.info.Newest)
	return k, err
}

func (v *view) Keyword(ctx context.Context, terms []string, n int) ([]store.Match, error) {
	k, err := v.memory.keywords.get(v.loadKeywords)
	if err != nil {
		return nil, err
	}
	pooled := k.scores.Get().(*[]float32)
	scores := *pooled
	defer func() { clear(scores); k.scores.Put(pooled) }()
	for _, term := range terms {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		postings, err := k.lookUp(v.conn, term)
		if err != nil {
			return nil, err
		}
		for _, p := range postings {
			scores[p.entry] += p.score
		}
	}
	top := best{n: n}
	for i, score := range scores {
		if score > 0 {
			top.offer(k.ids[i], float64(score))
		}
	}
	return top.sorted(), nil
}

func (k *keywords) lookUp(c *conn, term string) ([]posting, error) {
	k.mu.Lock()
	postings, ok := k.postings[term]
	k.mu.Unlock()
	if ok {
		return postings, nil
	}
	// Occurrences come in order of id. Count them in score first.
	err := c.query(`SELECT doc FROM occurrences WHERE term = ?`, func(row *sqlite3.Stmt) {
		id := row.ColumnInt64(0)
		if last := len(postings) - 1; last >= 0 && k.ids[postings[last].entry] == id {
			postings[last].score++
		} else if i, visible := slices.BinarySearch(k.ids, id); visible {
			postings = append(postings, posting{int32(i), 1}) //nolint:gosec // no index has two billion entries
		}
	}, term)
	if err != nil {
		return nil, err
	}
	weight := float32(store.IDF(len(postings), len(k.ids)))
	for i, p := range postings {
		postings[i].score = weight * p.score / (p.score + k.damping[p.entry])
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	const overhead = 16 // of a map entry, in postings
	if k.cached += len(postings) + overhead; k.cached > maxCached {
		k.postings, k.cached = map[string][]posting{}, len(postings)
	}
	k.postings[term] = postings
	return postings, nil
}
