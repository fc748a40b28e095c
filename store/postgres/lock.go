package postgres

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ferrule/ferrule"
)

// heartbeat is how soon a broken connection is noticed while locks are held.
const heartbeat = 200 * time.Millisecond

// Lock implements [ferrule.Log] with an advisory lock, which PostgreSQL releases
// when the process dies.
//
// If the connection breaks, the store takes its locks again as soon as it can.
// Another process may get one first, and then [Store.Append] refuses the turn
// that lost it. Before that is noticed two turns may overlap, but a call is
// logged before it runs and only one writer can extend a log, so none runs twice.
func (s *Store) Lock(ctx context.Context, session string) (unlock func(), err error) {
	key := lockKey(s.secret, session)
	if err := s.locks.take(ctx, key); err != nil {
		return nil, err
	}
	return sync.OnceFunc(func() { s.locks.release(key) }), nil
}

// Locked reports whether any process holds a session's lock.
func (s *Store) Locked(ctx context.Context, session string) (locked bool, err error) {
	err = s.db.QueryRowContext(ctx, `
		SELECT EXISTS (SELECT FROM pg_locks WHERE locktype = 'advisory' AND (classid::bigint << 32 | objid::bigint) = $1)`,
		lockKey(s.secret, session)).Scan(&locked)
	return locked, err
}

func lockKey(salt, name string) int64 {
	sum := sha256.Sum256([]byte(salt + "\x00" + name))
	return int64(binary.BigEndian.Uint64(sum[:]) >> 1)
}

// locks holds all of a store's advisory locks on one connection.
type locks struct {
	connect func(context.Context) (*pgx.Conn, error)
	lost    sync.Map                  // keys that were taken from their holders, until those release them
	worked  atomic.Pointer[time.Time] // when the connection last did

	// life ends with the store. Statements run under it and not under a caller's
	// context, since cancelling one breaks the connection and drops every lock.
	life     context.Context
	end      context.CancelFunc
	watching sync.WaitGroup

	mu   sync.Mutex
	conn *pgx.Conn
	held map[int64]bool // PostgreSQL would grant one connection the same lock twice
}

func newLocks(connect func(context.Context) (*pgx.Conn, error)) *locks {
	l := &locks{connect: connect, held: map[int64]bool{}}
	l.life, l.end = context.WithCancel(context.Background())
	l.watching.Go(l.watch)
	return l
}

func (l *locks) take(ctx context.Context, key int64) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	if _, lost := l.lost.Load(key); lost || l.held[key] {
		return ferrule.ErrBusy
	}
	var granted bool
	try := func(ctx context.Context) error {
		return l.conn.QueryRow(ctx, `SELECT pg_try_advisory_lock($1)`, key).Scan(&granted)
	}
	old := l.conn != nil
	err := l.use(try)
	if err != nil && old { // it may have broken while unused
		err = l.use(try)
	}
	if err != nil {
		return err
	} else if !granted {
		return ferrule.ErrBusy
	}
	l.held[key] = true
	return nil
}

func (l *locks) release(key int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	held := l.held[key]
	delete(l.held, key)
	l.lost.Delete(key)
	if held && l.conn != nil {
		_ = l.use(func(ctx context.Context) error { // failing closes the connection, which releases it too
			_, err := l.conn.Exec(ctx, `SELECT pg_advisory_unlock($1)`, key)
			return err
		})
	}
}

// use calls f with a connection that has the held locks. After an error nobody
// knows what it has, so it is closed.
func (l *locks) use(f func(context.Context) error) (err error) {
	ctx, cancel := context.WithTimeout(l.life, patience)
	defer cancel()
	if l.conn == nil {
		if l.conn, err = l.connect(ctx); err != nil {
			return err
		}
		err = l.regain(ctx)
	}
	if err == nil {
		err = f(ctx)
	}
	if err != nil {
		err, l.conn = errors.Join(err, l.conn.Close(ctx)), nil
		return err
	}
	l.worked.Store(new(time.Now()))
	return nil
}

// await waits until it is known whether a held lock has survived, and reports
// false if it was not held or the outage has gone on too long.
func (l *locks) await(ctx context.Context, key int64) bool {
	began := time.Now()
	l.mu.Lock()
	held := l.held[key]
	l.mu.Unlock()
	for held && time.Since(*l.worked.Load()) < outage {
		select {
		case <-time.After(heartbeat):
		case <-ctx.Done():
			return false
		}
		if l.worked.Load().After(began) {
			return true
		}
	}
	return false
}

// regain takes the held locks on a new connection.
func (l *locks) regain(ctx context.Context) error {
	missing := slices.Collect(maps.Keys(l.held))
	// The old connection's backend may take a moment to exit and let go of them.
	for try := 0; try < 4 && len(missing) > 0; try++ {
		time.Sleep(time.Duration(try) * 25 * time.Millisecond)
		err := l.conn.QueryRow(ctx, `SELECT array(SELECT key FROM unnest($1::bigint[]) key WHERE NOT pg_try_advisory_lock(key))`, missing).Scan(&missing)
		if err != nil {
			return err
		}
	}
	for _, key := range missing {
		delete(l.held, key)
		l.lost.Store(key, nil)
	}
	return nil
}

func (l *locks) watch() {
	tick := time.NewTicker(heartbeat)
	defer tick.Stop()
	for {
		select {
		case <-l.life.Done():
			return
		case <-tick.C:
		}
		l.mu.Lock()
		ping := func(ctx context.Context) error { return l.conn.Ping(ctx) }
		if len(l.held) > 0 && l.use(ping) != nil {
			_ = l.use(ping) // on a new connection, or at the next beat
		}
		l.mu.Unlock()
	}
}

func (l *locks) close() {
	l.end()
	l.watching.Wait()
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.conn != nil {
		_ = l.conn.Close(context.Background()) // it is gone either way
		l.conn = nil
	}
}
