package sqlstore

import "fmt"

// Migrations each take a database to the next version, from 0. Never edit a released one.
var Migrations = []string{`
CREATE TABLE sessions (
	key     INTEGER PRIMARY KEY,
	id      TEXT NOT NULL UNIQUE,
	owner   TEXT NOT NULL,
	agent   TEXT NOT NULL,
	title   TEXT,
	created INTEGER NOT NULL,
	updated INTEGER NOT NULL,
	cost    REAL NOT NULL DEFAULT 0,
	seq     INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX sessions_by_owner ON sessions (owner);
CREATE TABLE entries (
	session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
	seq     INTEGER NOT NULL,
	said    TEXT,
	event   TEXT NOT NULL,
	UNIQUE (session, seq)
) STRICT;
CREATE TABLE attachments (
	session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
	name    TEXT NOT NULL,
	data    BLOB NOT NULL,
	UNIQUE (session, name)
) STRICT;`, `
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
) STRICT;`,
}

// CheckVersion refuses a database that is past the last migration.
func CheckVersion(n int) error {
	if n > len(Migrations) {
		return fmt.Errorf("a newer Ferrule wrote it (format %d): upgrade to open it", n)
	}
	return nil
}
