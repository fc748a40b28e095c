// Package query answers SQLite SELECT statements over NetBox, either live or
// from a snapshot.
//
// Live, each table is a virtual table whose cursors never do I/O. They answer
// from the rows fetched for this statement and note what they lack; that is
// fetched in batches, and the statement runs again. The first pass that lacks
// nothing is the answer. SQLite rechecks every condition on every row, so a
// filter that NetBox ignores costs time but cannot change a result.
package query

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/ferrule/ferrule/netbox"
)

// A DB runs statements on live NetBox or on a snapshot. It is safe for
// concurrent use, holds nothing open, and keeps no rows between statements.
type DB struct {
	// Limits may be set before the first statement.
	Limits Limits

	client   *netbox.Client
	sizes    *sizes
	snapshot *Snapshot
}

// Limits bound one statement. Passing one is an error, never a short result.
// A zero field means its default.
type Limits struct {
	Read    int           // rows read from live NetBox: 200,000
	Rows    int           // rows in the result: 200,000
	Memory  int64         // bytes for SQLite, and again for the result: 256 MiB
	Compute time.Duration // time in SQLite at a stretch: 30 seconds
	Timeout time.Duration // time in all: 10 minutes
}

func (l Limits) withDefaults() Limits {
	return Limits{
		Read:    cmp.Or(l.Read, 200_000),
		Rows:    cmp.Or(l.Rows, 200_000),
		Memory:  cmp.Or(l.Memory, 256<<20),
		Compute: cmp.Or(l.Compute, 30*time.Second),
		Timeout: cmp.Or(l.Timeout, 10*time.Minute),
	}
}

// Options adjust one statement.
type Options struct {
	// Args are the values of its ? parameters: nil, bool, int, int64, float64 or string.
	Args []any
	// Links asks for [Result.Links].
	Links bool
	// Progress hears of reads that take several requests, one call at a time.
	Progress func(Progress)
	// NoPushdown reads whole tables and leaves every condition to SQLite. It is
	// the slow reference that the fast path is checked against.
	NoPushdown bool
}

// Progress says how far the reading of a table has come.
type Progress struct {
	Table       string
	Read, Total int
}

func (p Progress) String() string {
	return fmt.Sprintf("reading %s: %d of %d", p.Table, p.Read, p.Total)
}

// A Result is the whole answer to a statement.
type Result struct {
	Columns []string
	Rows    [][]any // nil, int64, float64 or string
	// Links has the shape of Rows, or is nil. A cell that identifies one object
	// has that object's address in NetBox.
	Links [][]string
	// Hint points out a condition that probably does not mean what it was meant to.
	Hint string
	// Taken is when the snapshot was taken, and zero for a live answer.
	Taken time.Time
	// Read is the number of rows fetched from live NetBox.
	Read int
}

// Live returns a DB that reads NetBox afresh for each statement.
func Live(c *netbox.Client) *DB { return &DB{client: c, sizes: new(sizes)} }

// Client returns the client of a live DB, and nil for a snapshot.
func (db *DB) Client() *netbox.Client { return db.client }

// Snapshot describes the snapshot behind db, and is nil for a live DB.
func (db *DB) Snapshot() *Snapshot { return db.snapshot }

// WithToken returns a DB that reads live NetBox as another person. Keep it for
// their later statements. A snapshot has no permissions and returns itself.
func (db *DB) WithToken(token string) (*DB, error) {
	if db.client == nil {
		return db, nil
	}
	c, err := db.client.WithToken(token)
	if err != nil {
		return nil, err
	}
	other := Live(c)
	other.Limits = db.Limits
	return other, nil
}

// URL returns the address of the NetBox that the rows come from. It is empty
// for a snapshot that was written without one.
func (db *DB) URL() string {
	if db.snapshot != nil {
		return db.snapshot.URL
	}
	return db.client.URL()
}

// Catalog returns the tables. A snapshot's have no filters, inputs or operations.
func (db *DB) Catalog(ctx context.Context) (*netbox.Catalog, error) {
	if db.snapshot != nil {
		return db.snapshot.catalog, nil
	}
	return db.client.Catalog(ctx)
}

// A StatementError is a fault in the statement, or a limit that it passed, as
// opposed to a failure of NetBox. Its text says what to write instead.
type StatementError struct{ msg string }

func (e *StatementError) Error() string { return e.msg }

func statementErrorf(format string, args ...any) error {
	return &StatementError{fmt.Sprintf(format, args...)}
}

// Query runs one SELECT. opts may be nil.
func (db *DB) Query(ctx context.Context, sql string, opts *Options) (_ *Result, err error) {
	st := &statement{text: sql, tokens: tokenize(sql), limits: db.Limits.withDefaults(), base: db.URL()}
	if opts != nil {
		st.Options = *opts
	}
	if err := st.checkForm(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, st.limits.Timeout,
		statementErrorf("the statement took more than %v: narrow it, or run it on a snapshot", st.limits.Timeout))
	defer cancel()
	if st.catalog, err = db.Catalog(ctx); err != nil {
		return nil, err
	}
	defer st.close(&err)
	if db.snapshot != nil {
		return db.snapshot.query(ctx, st)
	}
	return newRun(db, st).query(ctx)
}
