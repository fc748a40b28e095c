package sqlite

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/ferrule/ferrule/knowledge/internal/store"
)

// Edit implements [store.Store].
func (s *Store) Edit(ctx context.Context, wait bool, f func(store.Editor) error) error {
	if s.closed.Load() {
		return errClosed
	}
	return s.locked(ctx, wait, func() error {
		c, err := connect(s.path)
		if err != nil {
			return err
		}
		defer c.close()
		e := &editor{committed: time.Now()}
		if e.catalog, err = c.catalog(); err != nil {
			return err
		}
		err = c.query(`SELECT max(id) FROM entries`, func(row *sqlite3.Stmt) { e.newest = max(row.ColumnInt64(0), e.info.Newest) })
		if err != nil {
			return err
		}
		if err := f(e); err != nil {
			return errors.Join(err, e.commit())
		}
		return e.commit()
	})
}

type editor struct {
	catalog
	newest    int64
	committed time.Time
}

// write runs f in the open transaction or a new one, which it abandons if f fails.
func (e *editor) write(f func() error) error {
	if e.db.GetAutocommit() {
		if err := e.exec(`BEGIN IMMEDIATE`); err != nil {
			return err
		}
	}
	err := f()
	if err != nil {
		_ = e.exec(`ROLLBACK`) // SQLite may have done so already
	}
	return err
}

func (e *editor) commit() error {
	if e.db.GetAutocommit() {
		return nil
	}
	e.committed = time.Now()
	return e.exec(`COMMIT`)
}

func (e *editor) Refs(context.Context) (refs []store.Ref, err error) {
	err = e.query(`SELECT id, source, key, input, length, dimensions FROM entries ORDER BY id`, func(row *sqlite3.Stmt) {
		ref := store.Ref{ID: row.ColumnInt64(0), Source: row.ColumnText(1), Length: row.ColumnInt(4), Dimensions: row.ColumnInt(5)}
		copy(ref.Key[:], row.ColumnRawBlob(2))
		copy(ref.Input[:], row.ColumnRawBlob(3))
		refs = append(refs, ref)
	})
	return refs, err
}

func (e *editor) Computed(_ context.Context, ids []int64) (map[int64]store.Computed, error) {
	computed := map[int64]store.Computed{}
	for _, id := range ids {
		err := e.query(`SELECT summary, vector FROM chunks WHERE id = ?`, func(row *sqlite3.Stmt) {
			computed[id] = store.Computed{Summary: row.ColumnText(0), Vector: decodeVector(nil, row.ColumnRawBlob(1))}
		}, id)
		if err != nil {
			return nil, err
		}
	}
	return computed, nil
}

// Stage commits about once a second: each commit makes FTS5 write a segment,
// and a second's work is all that a crash should cost.
func (e *editor) Stage(_ context.Context, entries []*store.Entry) error {
	err := e.write(func() error {
		for _, entry := range entries {
			if err := e.insert(entry); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil || time.Since(e.committed) < time.Second {
		return err
	}
	return e.commit()
}

func (e *editor) insert(entry *store.Entry) error {
	e.newest++
	id := e.newest
	if len(entry.Vector) > 0 {
		code, scale := quantize(entry.Vector)
		if err := e.exec(`INSERT INTO codes VALUES (?, ?, ?)`, id, scale, code); err != nil {
			return err
		}
	}
	return errors.Join(
		e.exec(`INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?)`, id, entry.Source, entry.Key[:], entry.Input[:], entry.Length, entry.Dimensions),
		e.exec(`INSERT INTO chunks VALUES (?, ?, ?, ?)`, id, entry.Chunk, entry.Summary, encodeVector(entry.Vector)),
		e.exec(`INSERT INTO words (rowid, terms) VALUES (?, ?)`, id, entry.Terms),
	)
}

func (e *editor) Publish(_ context.Context, c store.Change) error {
	c.Info.Generation, c.Info.Newest = e.info.Generation+1, e.newest
	info, err := json.Marshal(c.Info)
	if err != nil {
		return err
	}
	err = e.write(func() error {
		for _, id := range c.Drop {
			for _, sql := range []string{
				`DELETE FROM entries WHERE id = ?`, `DELETE FROM chunks WHERE id = ?`,
				`DELETE FROM codes WHERE id = ?`, `DELETE FROM words WHERE rowid = ?`,
			} {
				if err := e.exec(sql, id); err != nil {
					return err
				}
			}
		}
		for _, source := range c.Gone {
			if err := e.exec(`DELETE FROM files WHERE source = ?`, source); err != nil {
				return err
			}
		}
		for _, f := range c.Files {
			if err := e.exec(`REPLACE INTO files VALUES (?, ?, ?, ?)`, f.Source, f.Stamp, f.Hash, f.Problem); err != nil {
				return err
			}
		}
		return e.exec(`UPDATE info SET json = ?`, string(info))
	})
	if err != nil {
		return err
	}
	e.info = c.Info
	return e.commit()
}
