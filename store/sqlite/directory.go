package sqlite

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/ferrule/ferrule"
)

// List implements [ferrule.Directory].
func (s *Store) List(ctx context.Context, q ferrule.Query) ([]ferrule.SessionInfo, error) {
	rows, err := s.readers.QueryContext(ctx, `
		SELECT id, agent, title, created, updated, cost FROM sessions
		WHERE owner = ?1 AND title IS NOT NULL AND ?2 IN ('', agent)
			AND (?3 = '' OR instr(lower(title), ?3) OR EXISTS (SELECT 1 FROM entries WHERE session = key AND instr(said, ?3)))
		ORDER BY updated DESC, key DESC LIMIT ?4 OFFSET ?5`,
		q.Owner, q.Agent, strings.ToLower(q.Search), cmp.Or(q.Limit, -1), q.Offset)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var sessions []ferrule.SessionInfo
	for rows.Next() {
		var (
			info             ferrule.SessionInfo
			created, updated int64
		)
		if err := rows.Scan(&info.ID, &info.Agent, &info.Title, &created, &updated, &info.Cost); err != nil {
			return nil, err
		}
		info.Created, info.Updated = time.UnixMicro(created).UTC(), time.UnixMicro(updated).UTC()
		sessions = append(sessions, info)
	}
	return sessions, rows.Err()
}

// Rename implements [ferrule.Directory].
func (s *Store) Rename(ctx context.Context, owner, session, title string) error {
	return s.changeOne(ctx, session, `UPDATE sessions SET title = ? WHERE id = ? AND owner = ?`, title, session, owner)
}

// Delete implements [ferrule.Directory]. The session's attachments go with it.
func (s *Store) Delete(ctx context.Context, owner, session string) error {
	return s.changeOne(ctx, session, `DELETE FROM sessions WHERE id = ? AND owner = ?`, session, owner)
}
