// Package postgres keeps sessions in PostgreSQL, where the replicas of a server
// share them.
//
// A store uses at most twelve connections however many turns run: ten for
// queries, one that holds all of its locks and one that listens. The last two
// need real sessions, so a pooler in transaction mode will not do.
package postgres

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/ferrule/ferrule/store/internal/sqlstore"
)

const (
	queryConnections = 10
	// patience bounds a step on a long-lived connection, whose peer may have vanished.
	patience = 10 * time.Second
)

// A Store is a [ferrule.Store] and a [ferrule.Directory], and connects the
// servers that share it.
type Store struct {
	*tables
	db     *sql.DB
	config *pgx.ConnConfig
	locks  *locks

	// secret names the channel and salts the locks. PostgreSQL has no
	// privileges for either, so this keeps out roles that cannot read the tables.
	secret string
}

type tables = sqlstore.Tables

// Open connects to the database at url, and makes or upgrades its tables. They
// are in the schema "ferrule", unless the URL names another as search_path.
// Any number of processes may do this at once. Tables from a newer Ferrule are
// refused and left untouched.
func Open(ctx context.Context, url string) (*Store, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil {
		// The parser's message may quote the password.
		return nil, errors.New("open PostgreSQL: the URL is not of the form postgres://user:password@host/database, or names a file that cannot be read")
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, patience)
	params := config.RuntimeParams
	schema := cmp.Or(params["search_path"], "ferrule")
	params["search_path"] = pgx.Identifier{schema}.Sanitize()
	params["application_name"] = cmp.Or(params["application_name"], "ferrule")

	s := &Store{db: stdlib.OpenDB(*config, stdlib.OptionAfterConnect(setUp)), config: config}
	s.db.SetMaxOpenConns(queryConnections)
	s.db.SetMaxIdleConns(queryConnections)
	dialect := strings.NewReplacer(
		"?", "$", "instr(", "strpos(", ") STRICT", ")", "BLOB", "bytea", "REAL", "double precision",
		"INTEGER PRIMARY KEY", "bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY", "INTEGER", "bigint")
	if err = s.migrate(ctx, schema, dialect); err == nil {
		s.tables, err = sqlstore.New(ctx, s.db, s.db, dialect)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open PostgreSQL: %w", err), s.db.Close())
	}
	s.locks = newLocks(s.connect)
	return s, nil
}

// setUp makes PostgreSQL notice within half a minute that this machine has
// vanished, and free what it held, which by default takes hours. It also rules
// out a commit that a crash could undo, as a tool would then run again.
func setUp(ctx context.Context, conn *pgx.Conn) error {
	_, err := conn.Exec(ctx, `SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;
		SET tcp_user_timeout = 25000; SET default_transaction_isolation = 'read committed';
		SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`)
	return err
}

// connect opens a connection outside the pool.
func (s *Store) connect(ctx context.Context) (*pgx.Conn, error) {
	conn, err := pgx.ConnectConfig(ctx, s.config)
	if err != nil {
		return nil, err
	}
	if err := setUp(ctx, conn); err != nil {
		return nil, errors.Join(err, conn.Close(ctx))
	}
	return conn, nil
}

func (s *Store) migrate(ctx context.Context, schema string, dialect *strings.Replacer) error {
	conn, err := s.connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	// The lock comes before the transaction, which then sees the last holder's work.
	if _, err := conn.Exec(ctx, `SELECT pg_advisory_lock($1)`, lockKey("ferrule migration", schema)); err != nil {
		return err
	}
	return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		// IF NOT EXISTS would need the right to create even what is there.
		var hasSchema, hasTables bool
		err := tx.QueryRow(ctx, `SELECT current_schema() IS NOT NULL, to_regclass('format') IS NOT NULL`).Scan(&hasSchema, &hasTables)
		if err == nil && !hasSchema {
			_, err = tx.Exec(ctx, `CREATE SCHEMA `+pgx.Identifier{schema}.Sanitize())
		}
		if err == nil && !hasTables {
			_, err = tx.Exec(ctx, `CREATE TABLE format AS SELECT 0 AS version, 'ferrule_`+strings.ToLower(rand.Text())+`'::text AS secret`)
		}
		if err != nil {
			return err
		}
		var n int
		if err := tx.QueryRow(ctx, `SELECT version, secret FROM format`).Scan(&n, &s.secret); err != nil {
			return err
		}
		for err = sqlstore.CheckVersion(n); err == nil && n < len(sqlstore.Migrations); n++ {
			_, err = tx.Exec(ctx, dialect.Replace(sqlstore.Migrations[n])+`; UPDATE format SET version = version + 1`)
		}
		return err
	})
}

// Close gives up the store's locks and closes its connections.
func (s *Store) Close() error {
	s.locks.close()
	return s.db.Close()
}
