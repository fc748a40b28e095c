// Package sqlite keeps sessions in one SQLite file, which several processes may
// share.
//
// An entry is safe from a crash or kill of the process as soon as it is
// appended. A power cut may lose the last few, but leaves the file whole.
package sqlite

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
	"github.com/ncruces/go-sqlite3/driver"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/store/internal/sqlstore"
)

// A Store is a [ferrule.Store] and a [ferrule.Directory].
type Store struct {
	*tables
	path string
	// SQLite has one writer at a time. Queueing for one connection is fairer and
	// quicker than polling its lock, and leaves readers free.
	writer, readers *sql.DB
}

type tables = sqlstore.Tables

// Open opens the file, and creates it and its folder if need be, readable only
// by the user. A file from a newer Ferrule is refused and left untouched.
func Open(ctx context.Context, path string) (*Store, error) {
	s, err := open(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	return s, nil
}

func open(ctx context.Context, path string) (_ *Store, err error) {
	s := new(Store)
	if s.path, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(s.path), 0o700); err != nil {
		return nil, err
	}
	// SQLite would create it readable by everyone. O_EXCL, because closing a
	// file that this process already has open could drop its locks.
	if file, err := os.OpenFile(s.path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600); err == nil {
		_ = file.Close() // nothing was written
	}

	query := url.Values{
		"_txlock": {"immediate"},
		"modeof":  {s.path},
		"_pragma": {"busy_timeout(15000)", "foreign_keys(on)", "synchronous(normal)", "secure_delete(fast)"},
	}
	// SQLite does not read "+" as a space.
	name := url.URL{Scheme: "file", OmitHost: true, Path: filepath.ToSlash(s.path), RawQuery: strings.ReplaceAll(query.Encode(), "+", "%20")}
	dsn := name.String()
	if s.writer, err = driver.Open(dsn); err != nil {
		return nil, err
	}
	s.writer.SetMaxOpenConns(1)
	if s.readers, err = driver.Open(dsn); err != nil {
		return nil, errors.Join(err, s.writer.Close())
	}
	s.readers.SetMaxOpenConns(4)
	s.readers.SetMaxIdleConns(4)

	if err = s.migrate(ctx); err == nil {
		s.tables, err = sqlstore.New(ctx, s.writer, s.readers, strings.NewReplacer())
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Store) migrate(ctx context.Context) error {
	version := func() (n int, err error) {
		if err = s.writer.QueryRowContext(ctx, "PRAGMA user_version").Scan(&n); err == nil {
			err = sqlstore.CheckVersion(n)
		}
		return n, err
	}
	if n, err := version(); err != nil || n == len(sqlstore.Migrations) {
		return err
	}
	// Changing the journal mode does not wait for other processes, so take turns.
	lock := flock.New(s.path + ".setup")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	n, err := version()
	for ; err == nil && n < len(sqlstore.Migrations); n++ {
		_, err = s.writer.ExecContext(ctx, fmt.Sprintf("PRAGMA journal_mode = wal; BEGIN IMMEDIATE; %s PRAGMA user_version = %d; COMMIT", sqlstore.Migrations[n], n+1))
	}
	return err
}

// Close closes the file.
func (s *Store) Close() error { return errors.Join(s.readers.Close(), s.writer.Close()) }

// Lock implements [ferrule.Log] with a file lock, which the system releases
// when a process dies.
func (s *Store) Lock(_ context.Context, session string) (unlock func(), err error) {
	lock := flock.New(fmt.Sprintf("%s.%.10x.lock", s.path, sha256.Sum256([]byte(session))))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, err
	}
	// Holders remove the file, so a lock on one that is gone guards nothing.
	held, _ := lock.Stat()
	onDisk, _ := os.Stat(lock.Path())
	if !locked || !os.SameFile(held, onDisk) {
		return nil, errors.Join(ferrule.ErrBusy, lock.Close())
	}
	return func() {
		removed := os.Remove(lock.Path()) == nil
		_ = lock.Close()
		if !removed { // Windows removes only what nobody has open
			_ = os.Remove(lock.Path())
		}
	}, nil
}
