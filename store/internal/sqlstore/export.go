package sqlstore

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/ferrule/ferrule"
)

const exportVersion = 1

// An export is lines of JSON: a version, each session, and a count, whose
// absence gives away a file that was cut short.
type line struct {
	Version int      `json:"ferrule_export,omitempty"`
	Session *session `json:"session,omitempty"`
	Count   *int     `json:"count,omitempty"`
}

type session struct {
	ID          string          `json:"id"`
	Title       string          `json:"title,omitempty"`
	Entries     []ferrule.Event `json:"entries"`
	Attachments []attachment    `json:"attachments,omitempty"`
}

type attachment struct {
	Key  string `json:"key"`
	Data []byte `json:"data"`
}

// Export writes everyone's sessions, with their attachments, as lines of JSON,
// and returns how many. It is safe while they are in use.
func (t *Tables) Export(ctx context.Context, w io.Writer) (int, error) {
	sessions, err := collect(ctx, t, t.readers, func(rows *sql.Rows, s *session) error { return rows.Scan(&s.ID, &s.Title) },
		`SELECT id, coalesce(title, '') FROM sessions ORDER BY key`)
	if err != nil {
		return 0, err
	}
	encoder, count := json.NewEncoder(w), 0
	if err := encoder.Encode(line{Version: exportVersion}); err != nil {
		return 0, err
	}
	for _, s := range sessions {
		if err := t.fill(ctx, &s); err != nil {
			return count, fmt.Errorf("session %s: %w", s.ID, err)
		}
		if len(s.Entries) == 0 {
			continue // it has just been deleted
		}
		if err := encoder.Encode(line{Session: &s}); err != nil {
			return count, err
		}
		count++
	}
	return count, encoder.Encode(line{Count: &count})
}

// fill reads the entries first, because an attachment is stored before the entry that names it.
func (t *Tables) fill(ctx context.Context, s *session) (err error) {
	for e, err := range t.Entries(ctx, s.ID, 0) {
		if err != nil {
			return err
		}
		s.Entries = append(s.Entries, e)
	}
	if len(s.Entries) == 0 {
		return nil
	}
	if err := s.check(); err != nil {
		return err
	}
	s.Attachments, err = collect(ctx, t, t.readers, func(rows *sql.Rows, a *attachment) error { return rows.Scan(&a.Key, &a.Data) },
		`SELECT name, data FROM attachments WHERE session = (SELECT key FROM sessions WHERE id = ?1) ORDER BY name`, s.ID)
	return err
}

func (s *session) check() error {
	if s.ID == "" || len(s.Entries) == 0 || s.Entries[0].Origin == nil {
		return errors.New("it lacks its ID or its first entry")
	}
	if v := s.Entries[0].Origin.Version; v > ferrule.LogVersion {
		return fmt.Errorf("a newer Ferrule wrote it (format %d): upgrade to copy it", v)
	}
	for i, e := range s.Entries {
		if e.Seq != int64(i+1) {
			return fmt.Errorf("entry %d is missing", i+1)
		}
	}
	return nil
}

// Import reads what [Tables.Export] wrote, and returns how many sessions it
// added or lengthened. Each is stored whole or not at all, and nothing stored is
// replaced, so an import can be repeated. A session that has gone another way
// here is left as it is, and named in an error that wraps [ferrule.ErrConflict].
func (t *Tables) Import(ctx context.Context, r io.Reader) (changed int, err error) {
	decoder := json.NewDecoder(r)
	var first line
	if err := decoder.Decode(&first); err != nil {
		return 0, fmt.Errorf("this is not an export of sessions: %w", err)
	} else if first.Version == 0 {
		return 0, errors.New("this is not an export of sessions")
	} else if first.Version > exportVersion {
		return 0, fmt.Errorf("a newer Ferrule wrote this export (format %d): upgrade to import it", first.Version)
	}
	var problems []error
	for read := 0; ; read++ {
		var l line
		if err := decoder.Decode(&l); err != nil || l.Session == nil {
			if err != nil || l.Count == nil || *l.Count != read || decoder.More() {
				problems = append(problems, fmt.Errorf("the export is cut short or damaged at line %d", read+2))
			}
			return changed, errors.Join(problems...)
		}
		grew, err := t.merge(ctx, l.Session)
		if err != nil {
			if problems = append(problems, fmt.Errorf("session %s: %w", l.Session.ID, err)); !errors.Is(err, ferrule.ErrConflict) {
				return changed, errors.Join(problems...)
			}
		} else if grew {
			changed++
		}
	}
}

// merge stores the part of a session that is not here yet.
func (t *Tables) merge(ctx context.Context, s *session) (grew bool, err error) {
	if err := s.check(); err != nil {
		return false, err
	}
	known := 0
	for here, err := range t.Entries(ctx, s.ID, 0) {
		if err != nil || known == len(s.Entries) {
			return false, err
		}
		if there := s.Entries[known]; !here.Time.Equal(there.Time) || here.Kind != there.Kind {
			return false, fmt.Errorf("not imported, as it differs from the stored one at entry %d: %w", here.Seq, ferrule.ErrConflict)
		}
		known++
	}
	if known == len(s.Entries) {
		return false, nil
	}
	return true, t.transact(ctx, func(tx *sql.Tx) error {
		if err := t.append(ctx, tx, s.ID, int64(known), s.Entries[known:]); err != nil {
			return err
		}
		for _, a := range s.Attachments {
			if err := t.attach(ctx, tx, s.ID, a.Key, a.Data); err != nil {
				return err
			}
		}
		_, err := t.exec(ctx, tx, `UPDATE sessions SET title = coalesce(nullif(?1, ''), title) WHERE id = ?2`, s.Title, s.ID)
		return err
	})
}
