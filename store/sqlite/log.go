package sqlite

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"iter"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/store/internal/listing"
)

// prepare compiles the statements that run at every step.
func (s *Store) prepare(ctx context.Context) (err error) {
	s.advance, err = s.writer.PrepareContext(ctx, `
		UPDATE sessions SET seq = seq + ?, updated = ?, cost = cost + ?, title = coalesce(title, nullif(?, ''))
		WHERE id = ? AND seq = ? RETURNING key`)
	if err != nil {
		return err
	}
	s.insert, err = s.writer.PrepareContext(ctx, `INSERT INTO entries (session, seq, said, event) VALUES (?, ?, nullif(?, ''), ?)`)
	return err
}

// Append implements [ferrule.Log].
func (s *Store) Append(ctx context.Context, session string, after int64, entries ...ferrule.Event) error {
	if len(entries) == 0 {
		return nil
	}
	tx, err := s.writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it does nothing after a commit

	if first := entries[0]; after == 0 && first.Origin != nil {
		_, err := tx.ExecContext(ctx, `INSERT INTO sessions (id, owner, agent, created, updated) VALUES (?, ?, ?, ?, 0) ON CONFLICT DO NOTHING`,
			session, first.Origin.Owner, first.Origin.Agent, first.Time.UnixMicro())
		if err != nil {
			return err
		}
	}
	var key int64
	updated := entries[len(entries)-1].Time.UnixMicro()
	err = tx.StmtContext(ctx, s.advance).
		QueryRowContext(ctx, len(entries), updated, listing.Cost(entries), listing.Title(entries), session, after).Scan(&key)
	if errors.Is(err, sql.ErrNoRows) {
		return ferrule.ErrConflict
	} else if err != nil {
		return err
	}
	insert := tx.StmtContext(ctx, s.insert)
	for i, e := range entries {
		data, err := json.Marshal(e)
		if err != nil {
			return err
		}
		if _, err := insert.ExecContext(ctx, key, after+int64(i)+1, listing.Said(e), string(data)); err != nil {
			return err
		}
	}
	return tx.Commit()
}

// Entries implements [ferrule.Log].
func (s *Store) Entries(ctx context.Context, session string, after int64) iter.Seq2[ferrule.Event, error] {
	return listing.Entries(after, func(after int64, limit int) ([][]byte, error) {
		rows, err := s.readers.QueryContext(ctx, `
			SELECT event FROM entries WHERE session = (SELECT key FROM sessions WHERE id = ?) AND seq > ? ORDER BY seq LIMIT ?`,
			session, after, limit)
		if err != nil {
			return nil, err
		}
		defer rows.Close()
		var page [][]byte
		for rows.Next() {
			var data []byte
			if err := rows.Scan(&data); err != nil {
				return nil, err
			}
			page = append(page, data)
		}
		return page, rows.Err()
	})
}

// Attach implements [ferrule.Attachments].
func (s *Store) Attach(ctx context.Context, session, key string, data []byte) error {
	return s.changeOne(ctx, session, `REPLACE INTO attachments (session, name, data) SELECT key, ?, ? FROM sessions WHERE id = ?`, key, data, session)
}

// Attachment implements [ferrule.Attachments].
func (s *Store) Attachment(ctx context.Context, session, key string) (data []byte, err error) {
	err = s.readers.QueryRowContext(ctx,
		`SELECT data FROM attachments WHERE session = (SELECT key FROM sessions WHERE id = ?) AND name = ?`, session, key).Scan(&data)
	if errors.Is(err, sql.ErrNoRows) {
		err = ferrule.ErrNotFound
	}
	return data, err
}

// changeOne runs a statement that changes nothing only if the session is missing.
func (s *Store) changeOne(ctx context.Context, session, statement string, args ...any) error {
	result, err := s.writer.ExecContext(ctx, statement, args...)
	if err != nil {
		return err
	}
	if n, err := result.RowsAffected(); err != nil || n > 0 {
		return err
	}
	return fmt.Errorf("session %s: %w", session, ferrule.ErrNotFound)
}
