// Package sqlstore is all of a SQL store but opening and locking, which is
// where databases differ. Its statements are in SQLite's dialect, and keep to
// what replacing a few words turns into PostgreSQL's.
package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/ferrule/ferrule"
)

// Tables are the tables of a database that has had its [Migrations].
type Tables struct {
	writer, readers *sql.DB
	dialect         *strings.Replacer

	advance, insert, page *sql.Stmt // these run at every step
}

// New returns the tables. The two handles may be the same, and stay the caller's to close.
func New(ctx context.Context, writer, readers *sql.DB, dialect *strings.Replacer) (t *Tables, err error) {
	t = &Tables{writer: writer, readers: readers, dialect: dialect}
	t.advance, err = writer.PrepareContext(ctx, dialect.Replace(`
		UPDATE sessions SET seq = seq + ?1, updated = ?2, cost = cost + ?3, title = coalesce(title, nullif(?4, ''))
		WHERE id = ?5 AND seq = ?6 RETURNING key`))
	if err != nil {
		return nil, err
	}
	// A log has no gaps, so a range makes a page. A bound LIMIT would have SQLite plan it again each time.
	t.page, err = readers.PrepareContext(ctx, dialect.Replace(`
		SELECT event FROM entries WHERE session = (SELECT key FROM sessions WHERE id = ?1) AND seq > ?2 AND seq <= ?3 ORDER BY seq`))
	if err != nil {
		return nil, err
	}
	t.insert, err = writer.PrepareContext(ctx, dialect.Replace(`INSERT INTO entries (session, seq, said, event) VALUES (?1, ?2, nullif(?3, ''), ?4)`))
	return t, err
}

// A handle is a database or a transaction.
type handle interface {
	ExecContext(ctx context.Context, statement string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// storable replaces in each text what PostgreSQL refuses: NUL and invalid UTF-8.
func storable(args ...any) []any {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
		}
	}
	return args
}

// exec returns how many rows the statement changed.
func (t *Tables) exec(ctx context.Context, h handle, statement string, args ...any) (int64, error) {
	result, err := h.ExecContext(ctx, t.dialect.Replace(statement), storable(args...)...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// changeOne runs a statement that changes nothing only if the session is missing.
func (t *Tables) changeOne(ctx context.Context, h handle, session, statement string, args ...any) error {
	n, err := t.exec(ctx, h, statement, args...)
	if err == nil && n == 0 {
		return fmt.Errorf("session %s: %w", session, ferrule.ErrNotFound)
	}
	return err
}

// value returns the one value that a query gives, or [ferrule.ErrNotFound].
func value[T any](ctx context.Context, t *Tables, h handle, query string, args ...any) (v T, err error) {
	err = h.QueryRowContext(ctx, t.dialect.Replace(query), storable(args...)...).Scan(&v)
	if errors.Is(err, sql.ErrNoRows) {
		err = ferrule.ErrNotFound
	}
	return v, err
}

// collect returns what scan makes of each row.
func collect[T any](ctx context.Context, t *Tables, h handle, scan func(*sql.Rows, *T) error, query string, args ...any) ([]T, error) {
	rows, err := h.QueryContext(ctx, t.dialect.Replace(query), storable(args...)...)
	if err != nil {
		return nil, err
	}
	return scanAll(rows, scan)
}

// scanAll closes rows.
func scanAll[T any](rows *sql.Rows, scan func(*sql.Rows, *T) error) ([]T, error) {
	defer rows.Close()
	var all []T
	for rows.Next() {
		var v T
		if err := scan(rows, &v); err != nil {
			return nil, err
		}
		all = append(all, v)
	}
	return all, rows.Err()
}

func column[T any](rows *sql.Rows, v *T) error { return rows.Scan(v) }

func (t *Tables) transact(ctx context.Context, work func(*sql.Tx) error) error {
	tx, err := t.writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it does nothing after a commit
	if err := work(tx); err != nil {
		return err
	}
	return tx.Commit()
}
