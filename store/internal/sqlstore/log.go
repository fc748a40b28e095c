package sqlstore

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"iter"

	"github.com/ferrule/ferrule"
)

// Append implements [ferrule.Log].
func (t *Tables) Append(ctx context.Context, session string, after int64, entries ...ferrule.Event) error {
	if len(entries) == 0 {
		return nil
	}
	return t.transact(ctx, func(tx *sql.Tx) error { return t.append(ctx, tx, session, after, entries) })
}

func (t *Tables) append(ctx context.Context, tx *sql.Tx, session string, after int64, entries []ferrule.Event) error {
	if first := entries[0]; after == 0 && first.Origin != nil {
		_, err := t.exec(ctx, tx, `INSERT INTO sessions (id, owner, agent, created, updated) VALUES (?1, ?2, ?3, ?4, 0) ON CONFLICT DO NOTHING`,
			session, first.Origin.Owner, first.Origin.Agent, first.Time.UnixMicro())
		if err != nil {
			return err
		}
	}
	var key int64
	updated := entries[len(entries)-1].Time.UnixMicro()
	err := tx.StmtContext(ctx, t.advance).
		QueryRowContext(ctx, storable(len(entries), updated, costOf(entries), titleOf(entries), session, after)...).Scan(&key)
	if errors.Is(err, sql.ErrNoRows) {
		return ferrule.ErrConflict
	} else if err != nil {
		return err
	}
	insert := tx.StmtContext(ctx, t.insert)
	for i, e := range entries {
		data, err := json.Marshal(e)
		if err != nil {
			return err
		}
		if _, err := insert.ExecContext(ctx, storable(key, after+int64(i)+1, saidIn(e), string(data))...); err != nil {
			return err
		}
	}
	return nil
}

// Entries implements [ferrule.Log].
func (t *Tables) Entries(ctx context.Context, session string, after int64) iter.Seq2[ferrule.Event, error] {
	return decodePages(after, func(after int64, limit int) ([][]byte, error) {
		rows, err := t.page.QueryContext(ctx, storable(session, after, after+int64(limit))...)
		if err != nil {
			return nil, err
		}
		return scanAll(rows, column[[]byte])
	})
}

// Attach implements [ferrule.Attachments].
func (t *Tables) Attach(ctx context.Context, session, key string, data []byte) error {
	return t.attach(ctx, t.writer, session, key, data)
}

func (t *Tables) attach(ctx context.Context, h handle, session, key string, data []byte) error {
	if data == nil {
		data = []byte{} // not NULL
	}
	return t.changeOne(ctx, h, session, `
		INSERT INTO attachments (session, name, data) SELECT key, ?1, ?2 FROM sessions WHERE id = ?3
		ON CONFLICT (session, name) DO UPDATE SET data = excluded.data`, key, data, session)
}

// Attachment implements [ferrule.Attachments].
func (t *Tables) Attachment(ctx context.Context, session, key string) ([]byte, error) {
	return value[[]byte](ctx, t, t.readers,
		`SELECT data FROM attachments WHERE session = (SELECT key FROM sessions WHERE id = ?1) AND name = ?2`, session, key)
}
