package postgres

import (
	"bytes"
	"context"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/ferrule/ferrule"
)

// outage is how long a turn waits for PostgreSQL to come back.
const outage = 20 * time.Second

var errLockLost = fmt.Errorf("another process took the session over while PostgreSQL was out of reach: %w", ferrule.ErrConflict)

// Append implements [ferrule.Log]. Under the session's lock it waits out a
// restart of PostgreSQL, so that a tool's result is not lost to one.
func (s *Store) Append(ctx context.Context, session string, after int64, entries ...ferrule.Event) error {
	tried := false
	return s.persist(ctx, session, func() error {
		err := s.tables.Append(ctx, session, after, entries...)
		if tried && errors.Is(err, ferrule.ErrConflict) { // perhaps only the answer to the commit was lost
			return s.expect(ctx, session, after, entries[0])
		}
		tried = true
		return err
	})
}

// expect returns [ferrule.ErrConflict] unless the entry that follows after is want.
func (s *Store) expect(ctx context.Context, session string, after int64, want ferrule.Event) error {
	for got, err := range s.Entries(ctx, session, after) {
		if err != nil {
			return err
		}
		a, _ := json.Marshal(got) // both have been marshalled before
		b, _ := json.Marshal(want)
		if bytes.Equal(a, b) {
			return nil
		}
		break
	}
	return ferrule.ErrConflict
}

// Attach implements [ferrule.Attachments], and waits as [Store.Append] does.
func (s *Store) Attach(ctx context.Context, session, key string, data []byte) error {
	return s.persist(ctx, session, func() error { return s.tables.Attach(ctx, session, key, data) })
}

// persist repeats a write that a broken connection failed, once the session's lock is regained.
func (s *Store) persist(ctx context.Context, session string, write func() error) error {
	key := lockKey(s.secret, session)
	for began := time.Now(); ; {
		if _, lost := s.locks.lost.Load(key); lost {
			return errLockLost
		}
		err := write()
		if !s.Disconnected(err) || time.Since(began) > outage || !s.locks.await(ctx, key) {
			return err
		}
	}
}

// Disconnected reports whether an error means that PostgreSQL was out of reach.
func (*Store) Disconnected(err error) bool {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return strings.HasPrefix(refusal.Code, "57P") || strings.HasPrefix(refusal.Code, "08") // shutting down, starting up, or cut off
	}
	_, network := errors.AsType[*net.OpError](err)
	return network || pgconn.SafeToRetry(err) || errors.Is(err, driver.ErrBadConn) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)
}
