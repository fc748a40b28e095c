// Package pgvector keeps a knowledge index in PostgreSQL, for indexes that
// replicas share or that outgrow memory. It needs pgvector 0.8 or later.
package pgvector

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/ferrule/ferrule/knowledge"
	"github.com/ferrule/ferrule/knowledge/internal/store"
)

const version = 1

// In SQL here, @ stands for the prefix of the index's tables. Postings are kept
// by hand because PostgreSQL's text ranking ignores how rare a term is.
const schema = `
CREATE TABLE @info (version int NOT NULL, info bytea NOT NULL);
CREATE TABLE @files (source text PRIMARY KEY, stamp text, hash text, problem text);
CREATE SEQUENCE @ids;
CREATE TABLE @entries (id bigint PRIMARY KEY, source text, key bytea, input bytea, length int, dimensions int, chunk bytea, summary bytea);
CREATE TABLE @vectors (id bigint PRIMARY KEY, embedding vector);
ALTER TABLE @vectors ALTER embedding SET STORAGE MAIN;
CREATE TABLE @postings (term text COLLATE "C", id bigint, count int, length int);
CREATE INDEX ON @postings (term) INCLUDE (id, count, length);
CREATE INDEX ON @postings (id);
`

type database struct {
	pool   *pgxpool.Pool
	prefix string
}

// Open connects to the database at url and returns the store of the index with
// the given name, making its tables if it has none. Indexes with different names
// share nothing.
func Open(ctx context.Context, url, name string) (knowledge.Store, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// The parser's message may quote the password.
		return nil, errors.New("open index in PostgreSQL: the connection string is not of the form postgres://user:password@host/database")
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = 10 * time.Second
	}
	// The best plan depends on the terms and on which partial index applies.
	config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("open index in PostgreSQL: %w", err)
	}
	db := &database{pool, tablePrefix(name)}
	if err := pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error { return db.prepare(ctx, tx) }); err != nil {
		pool.Close()
		return nil, fmt.Errorf("open index in PostgreSQL: %w", err)
	}
	return db, nil
}

// tablePrefix is readable, and safe to put in SQL.
func tablePrefix(name string) string {
	plain := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, strings.ToLower(name))
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("ferrule_%.20s_%x_", plain, sum[:6])
}

func (db *database) sql(text string) string { return strings.ReplaceAll(text, "@", db.prefix) }

func (db *database) prepare(ctx context.Context, tx pgx.Tx) error {
	// Replicas that start together would collide in making the extension or the tables.
	if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtextextended('ferrule knowledge', 0))`); err != nil {
		return err
	}
	var exists bool
	if err := tx.QueryRow(ctx, db.sql(`SELECT count(*) > 0 FROM pg_tables WHERE tablename = '@info' AND schemaname = current_schema()`)).Scan(&exists); err != nil {
		return err
	}
	if exists {
		_, err := db.catalog(ctx, tx)
		return err
	}
	if _, err := tx.Exec(ctx, `CREATE EXTENSION IF NOT EXISTS vector`); err != nil {
		return fmt.Errorf("install pgvector, and run CREATE EXTENSION vector as a superuser: %w", err)
	}
	_, err := tx.Exec(ctx, db.sql(schema+fmt.Sprintf(`INSERT INTO @info VALUES (%d, '{}')`, version)))
	return err
}

func (db *database) Close() error {
	db.pool.Close()
	return nil
}

// A querier is a connection or a transaction.
type querier interface {
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

// catalog implements [store.Catalog].
type catalog struct {
	*database
	conn querier
	info store.Info
}

func (db *database) catalog(ctx context.Context, conn querier) (catalog, error) {
	c := catalog{database: db, conn: conn}
	var found int
	var info []byte
	if err := conn.QueryRow(ctx, db.sql(`SELECT version, info FROM @info`)).Scan(&found, &info); err != nil {
		return c, err
	}
	if err := store.CheckVersion(found, version); err != nil {
		return c, err
	}
	err := json.Unmarshal(info, &c.info)
	return c, err
}

func (c *catalog) Info() store.Info { return c.info }

func (c *catalog) Files(ctx context.Context) ([]store.File, error) {
	return pgx.CollectRows(c.query(ctx, `SELECT source, stamp, hash, problem FROM @files`), pgx.RowToStructByPos[store.File])
}

// query leaves its error to be reported by the rows.
func (c *catalog) query(ctx context.Context, sql string, args ...any) pgx.Rows {
	rows, _ := c.conn.Query(ctx, c.sql(sql), args...) //nolint:sqlclosecheck // pgx's helpers close them
	return rows
}
