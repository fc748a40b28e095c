package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/ferrule/ferrule"
)

// serverTables hold what package server keeps beside sessions.
const serverTables = `
CREATE TABLE sign_ins (
	id      TEXT PRIMARY KEY,
	sealed  BLOB NOT NULL,
	expires INTEGER NOT NULL
) STRICT;
CREATE TABLE spend (
	owner TEXT NOT NULL,
	day   TEXT NOT NULL,
	cost  REAL NOT NULL,
	PRIMARY KEY (owner, day)
) STRICT;`

// SaveSignIn stores a browser's sign-in, and forgets those that have expired.
func (s *Store) SaveSignIn(ctx context.Context, id string, sealed []byte, expires time.Time) error {
	if _, err := s.writer.ExecContext(ctx, `DELETE FROM sign_ins WHERE expires <= ?`, time.Now().Unix()); err != nil {
		return err
	}
	_, err := s.writer.ExecContext(ctx, `INSERT INTO sign_ins (id, sealed, expires) VALUES (?, ?, ?)`, id, sealed, expires.Unix())
	return err
}

// SignIn returns a sign-in that has not expired, or [ferrule.ErrNotFound].
func (s *Store) SignIn(ctx context.Context, id string) (sealed []byte, err error) {
	err = s.readers.QueryRowContext(ctx, `SELECT sealed FROM sign_ins WHERE id = ? AND expires > ?`, id, time.Now().Unix()).Scan(&sealed)
	if errors.Is(err, sql.ErrNoRows) {
		err = ferrule.ErrNotFound
	}
	return sealed, err
}

// DeleteSignIn forgets a sign-in, if it is there.
func (s *Store) DeleteSignIn(ctx context.Context, id string) error {
	_, err := s.writer.ExecContext(ctx, `DELETE FROM sign_ins WHERE id = ?`, id)
	return err
}

// AddSpend adds to what an owner has spent on a day, and returns the total.
func (s *Store) AddSpend(ctx context.Context, owner, day string, cost float64) (total float64, err error) {
	err = s.writer.QueryRowContext(ctx, `
		INSERT INTO spend (owner, day, cost) VALUES (?, ?, ?)
		ON CONFLICT DO UPDATE SET cost = cost + excluded.cost RETURNING cost`, owner, day, cost).Scan(&total)
	return total, err
}
