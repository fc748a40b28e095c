package sqlite

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/ncruces/go-sqlite3"

	"github.com/ferrule/ferrule/knowledge/internal/store"
)

// View implements [store.Store].
func (s *Store) View(ctx context.Context, f func(store.View) error) (err error) {
	var c *conn
	var open bool
	select {
	case c, open = <-s.readers:
		if !open {
			return errClosed
		}
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { s.readers <- c }()
	if c == nil {
		if c, err = connect(s.path); err != nil {
			return err
		}
	}
	if err := c.exec(`BEGIN`); err != nil {
		return err
	}
	defer c.exec(`ROLLBACK`) //nolint:errcheck // nothing was written
	v := &view{memory: s.memory.Load()}
	if v.catalog, err = c.catalog(); err != nil {
		return err
	}
	if old := v.memory; old == nil || old.generation != v.info.Generation {
		v.memory = &memory{generation: v.info.Generation}
		if old == nil || old.generation < v.info.Generation {
			s.memory.CompareAndSwap(old, v.memory)
		}
	}
	return f(v)
}

type view struct {
	catalog
	memory *memory
}

// memory is what searches keep of one generation of the index, each part read
// when it is first needed.
type memory struct {
	generation int64
	keywords   lazy[keywords]
	vectors    lazy[vectors]
}

// lazy is like sync.OnceValues, but tries again after an error.
type lazy[T any] struct {
	mu    sync.Mutex
	value *T
}

func (l *lazy[T]) get(load func() (*T, error)) (*T, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.value == nil {
		value, err := load()
		if err != nil {
			return nil, err
		}
		l.value = value
	}
	return l.value, nil
}

func (v *view) Chunks(_ context.Context, ids []int64) (map[int64][]byte, error) {
	chunks := make(map[int64][]byte, len(ids))
	for _, id := range ids {
		if err := v.query(`SELECT chunk FROM chunks WHERE id = ?`, func(row *sqlite3.Stmt) { chunks[id] = row.ColumnBlob(0, nil) }, id); err != nil {
			return nil, err
		}
	}
	return chunks, nil
}

// best keeps the n best of matches that are offered in order of id.
type best struct {
	n       int
	matches []store.Match
	full    bool
	worst   float64
}

func (b *best) offer(id int64, score float64) {
	if b.full && score <= b.worst {
		return
	}
	if b.matches = append(b.matches, store.Match{ID: id, Score: score}); len(b.matches) >= 2*b.n {
		b.full, b.worst = true, b.sorted()[b.n-1].Score
	}
}

func (b *best) sorted() []store.Match {
	slices.SortFunc(b.matches, func(x, y store.Match) int {
		return cmp.Or(cmp.Compare(y.Score, x.Score), cmp.Compare(x.ID, y.ID))
	})
	b.matches = b.matches[:min(b.n, len(b.matches))]
	return b.matches
}
