// Package sampletest gives tests the sample network, with edits of their own.
package sampletest

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/ncruces/go-sqlite3"

	"github.com/ferrule/ferrule/netbox/query"
	"github.com/ferrule/ferrule/netbox/sample"
)

// File writes a snapshot of the sample, runs SQL statements on it and returns its path.
func File(t testing.TB, edits string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "sample.db")
	data, err := sample.Bytes()
	if err := errors.Join(err, os.WriteFile(path, data, 0o600)); err != nil {
		t.Fatal(err)
	}
	conn, err := sqlite3.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	// These indexes need a collation that only the query engine has.
	const prepare = `DROP INDEX IF EXISTS "prefixes.prefix.ip"; DROP INDEX IF EXISTS "ip_addresses.address.ip"; PRAGMA synchronous = off;`
	if err := errors.Join(conn.Exec(prepare+edits), conn.Close()); err != nil {
		t.Fatal(err)
	}
	return path
}

// Open returns the sample after edits, which may be empty.
func Open(t testing.TB, edits string) *query.DB {
	t.Helper()
	open := sample.Open
	if edits != "" {
		open = func() (*query.DB, error) { return query.OpenSnapshot(File(t, edits)) }
	}
	db, err := open()
	if err != nil {
		t.Fatal(err)
	}
	return db
}
