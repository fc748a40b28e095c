// Package sqlite is the embedded store: one SQLite file, whose FTS5 table holds
// the terms.
package sqlite

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/ext/fts5"

	"github.com/ferrule/ferrule/knowledge/internal/store"
	"github.com/ferrule/ferrule/knowledge/internal/terms"
)

const (
	version       = 1
	applicationID = 0x46524b4e // "FRKN"
)

// What a start-up reads in full (entries, codes) is kept apart from what is read
// for a few hits (chunks).
const schema = `
CREATE TABLE info (json TEXT NOT NULL);
INSERT INTO info VALUES ('{}');
CREATE TABLE files (source TEXT PRIMARY KEY, stamp TEXT, hash TEXT, problem TEXT) WITHOUT ROWID;
CREATE TABLE entries (id INTEGER PRIMARY KEY, source TEXT, key BLOB, input BLOB, length INT, dimensions INT);
CREATE TABLE chunks (id INTEGER PRIMARY KEY, chunk BLOB, summary TEXT, vector BLOB);
CREATE TABLE codes (id INTEGER PRIMARY KEY, scale REAL, code BLOB);
CREATE VIRTUAL TABLE words USING fts5 (
	terms, content = '', contentless_delete = 1, tokenize = "ascii tokenchars '` + terms.Joiners + `'");
INSERT INTO words (words, rank) VALUES ('hashsize', 32000000);
CREATE VIRTUAL TABLE occurrences USING fts5vocab (words, instance);
`

// Store implements [store.Store].
type Store struct {
	path    string
	readers chan *conn // nil until first used
	closed  atomic.Bool
	memory  atomic.Pointer[memory]
}

// Open opens the index at path, making it if there is none.
func Open(ctx context.Context, path string) (*Store, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	s := &Store{path: path, readers: make(chan *conn, runtime.GOMAXPROCS(0))}
	c, err := connect(path)
	if err == nil {
		if err = s.prepare(ctx, c); err != nil {
			c.close()
		}
	}
	if errors.Is(err, sqlite3.NOTADB) || errors.Is(err, sqlite3.CORRUPT) {
		err = fmt.Errorf("%w: delete it, and it is built again", err)
	}
	if err != nil {
		return nil, fmt.Errorf("open index %s: %w", path, err)
	}
	for range cap(s.readers) {
		s.readers <- c
		c = nil
	}
	return s, nil
}

func (s *Store) prepare(ctx context.Context, c *conn) error {
	if ready, err := c.checkFormat(); ready || err != nil {
		return err
	}
	return s.locked(ctx, true, func() error {
		if ready, err := c.checkFormat(); ready || err != nil {
			return err
		}
		return c.db.Exec(fmt.Sprintf(`PRAGMA page_size = 16384; PRAGMA journal_mode = wal;
			BEGIN IMMEDIATE; %s PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT`, schema, applicationID, version))
	})
}

// checkFormat reports whether the file is an index, and fails unless it is that or empty.
func (c *conn) checkFormat() (ready bool, err error) {
	var id, found, tables int
	err = c.query(`SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version`,
		func(row *sqlite3.Stmt) { id, found, tables = row.ColumnInt(0), row.ColumnInt(1), row.ColumnInt(2) })
	switch {
	case err != nil || tables == 0:
		return false, err
	case id != applicationID:
		return false, errors.New("the file is another program's database")
	}
	return true, store.CheckVersion(found, version)
}

// locked runs f while holding a write lock on an empty database beside the
// index. That works on every system and ends with the process.
func (s *Store) locked(ctx context.Context, wait bool, f func() error) error {
	lock, err := sqlite3.Open(fileURI(s.path + ".lock"))
	if err != nil {
		return err
	}
	defer lock.Close()
	for {
		err := lock.Exec(`PRAGMA busy_timeout = 100; PRAGMA journal_mode = off; BEGIN IMMEDIATE`)
		switch {
		case err == nil:
			return f()
		case !errors.Is(err, sqlite3.BUSY):
			return err
		case ctx.Err() != nil:
			return ctx.Err()
		case !wait:
			return store.ErrBusy
		}
	}
}

// Close waits for searches to end.
func (s *Store) Close() error {
	if s.closed.Swap(true) {
		return nil
	}
	for range cap(s.readers) {
		if c := <-s.readers; c != nil {
			c.close()
		}
	}
	close(s.readers)
	return nil
}

var errClosed = errors.New("the index is closed")

// A conn is a connection that keeps its statements prepared.
type conn struct {
	db         *sqlite3.Conn
	statements map[string]*sqlite3.Stmt
}

func fileURI(path string) string {
	return "file:" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath()
}

func connect(path string) (*conn, error) {
	db, err := sqlite3.Open(fileURI(path))
	if err != nil {
		return nil, err
	}
	c := &conn{db, map[string]*sqlite3.Stmt{}}
	err = errors.Join(db.BusyTimeout(time.Minute), fts5.Register(db),
		db.Exec(`PRAGMA synchronous = normal; PRAGMA cache_size = -16000; PRAGMA journal_size_limit = 4000000`))
	if err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

// close has no error to give: what was committed is in the log, and the rest is void.
func (c *conn) close() {
	for _, stmt := range c.statements {
		_ = stmt.Close()
	}
	_ = c.db.Close()
}

func (c *conn) exec(sql string, args ...any) error {
	return c.query(sql, func(*sqlite3.Stmt) {}, args...)
}

func (c *conn) query(sql string, each func(row *sqlite3.Stmt), args ...any) (err error) {
	stmt := c.statements[sql]
	if stmt == nil {
		if stmt, _, err = c.db.Prepare(sql); err != nil {
			return err
		}
		c.statements[sql] = stmt
	}
	for i, arg := range args {
		switch arg := arg.(type) {
		case int:
			err = stmt.BindInt(i+1, arg)
		case int64:
			err = stmt.BindInt64(i+1, arg)
		case float64:
			err = stmt.BindFloat(i+1, arg)
		case string:
			err = stmt.BindText(i+1, arg)
		default:
			err = stmt.BindBlob(i+1, arg.([]byte))
		}
		if err != nil {
			return err
		}
	}
	for stmt.Step() {
		each(stmt)
	}
	if err := stmt.Err(); err != nil {
		_ = stmt.Reset() // it repeats the error
		return err
	}
	return stmt.Reset()
}

// catalog implements [store.Catalog].
type catalog struct {
	*conn
	info store.Info
}

func (c *conn) catalog() (catalog, error) {
	var text []byte
	cat := catalog{conn: c}
	if err := c.query(`SELECT json FROM info`, func(row *sqlite3.Stmt) { text = row.ColumnBlob(0, nil) }); err != nil {
		return cat, err
	}
	err := json.Unmarshal(text, &cat.info)
	return cat, err
}

func (c *catalog) Info() store.Info { return c.info }

func (c *catalog) Files(context.Context) (files []store.File, err error) {
	err = c.query(`SELECT source, stamp, hash, problem FROM files`, func(row *sqlite3.Stmt) {
		files = append(files, store.File{Source: row.ColumnText(0), Stamp: row.ColumnText(1), Hash: row.ColumnText(2), Problem: row.ColumnText(3)})
	})
	return files, err
}
