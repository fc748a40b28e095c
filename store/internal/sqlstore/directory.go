package sqlstore

import (
	"cmp"
	"context"
	"database/sql"
	"math"
	"strings"
	"time"

	"github.com/ferrule/ferrule"
)

// List implements [ferrule.Directory].
func (t *Tables) List(ctx context.Context, q ferrule.Query) ([]ferrule.SessionInfo, error) {
	scan := func(rows *sql.Rows, info *ferrule.SessionInfo) error {
		var created, updated int64
		err := rows.Scan(&info.ID, &info.Agent, &info.Title, &created, &updated, &info.Cost)
		info.Created, info.Updated = time.UnixMicro(created).UTC(), time.UnixMicro(updated).UTC()
		return err
	}
	return collect(ctx, t, t.readers, scan, `
		SELECT id, agent, title, created, updated, cost FROM sessions
		WHERE owner = ?1 AND title IS NOT NULL AND (?2 = '' OR agent = ?2)
			AND (?3 = '' OR instr(lower(title), ?3) > 0 OR EXISTS (SELECT 1 FROM entries WHERE session = key AND instr(said, ?3) > 0))
		ORDER BY updated DESC, key DESC LIMIT ?4 OFFSET ?5`,
		q.Owner, q.Agent, strings.ToLower(q.Search), cmp.Or(q.Limit, math.MaxInt), q.Offset)
}

// Rename implements [ferrule.Directory].
func (t *Tables) Rename(ctx context.Context, owner, session, title string) error {
	return t.changeOne(ctx, t.writer, session, `UPDATE sessions SET title = ?1 WHERE id = ?2 AND owner = ?3`, title, session, owner)
}

// Delete implements [ferrule.Directory]. The session's attachments go with it.
func (t *Tables) Delete(ctx context.Context, owner, session string) error {
	return t.changeOne(ctx, t.writer, session, `DELETE FROM sessions WHERE id = ?1 AND owner = ?2`, session, owner)
}

// Prune deletes everyone's conversations that were last used before a time, and
// returns how many. A log that has entries but no prompt, such as a journal of
// changes, is not a conversation and stays.
func (t *Tables) Prune(ctx context.Context, before time.Time) (int, error) {
	for total := 0; ; {
		// Small batches keep turns from waiting. The outer condition spares a
		// session that is used while the statement waits for it.
		n, err := t.exec(ctx, t.writer, `
			DELETE FROM sessions WHERE updated < ?1 AND key IN (
				SELECT key FROM sessions WHERE updated < ?1 AND (title IS NOT NULL OR seq = 1) ORDER BY key LIMIT 100)`, before.UnixMicro())
		if total += int(n); err != nil || n == 0 {
			return total, err
		}
	}
}
