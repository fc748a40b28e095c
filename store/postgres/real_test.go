//go:build real

package postgres

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/llmtest"
	"github.com/ferrule/ferrule/permission"
	"github.com/ferrule/ferrule/store/storetest"
)

// newSchema returns the URL of a schema that does not exist yet.
func newSchema(t *testing.T) string {
	url := os.Getenv("FERRULE_TEST_POSTGRES")
	if url == "" {
		t.Fatal(`FERRULE_TEST_POSTGRES is not set: run eval "$(scripts/postgres up)"`)
	}
	return url + "&search_path=Test-" + rand.Text()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func mustOpen(t *testing.T, url string) *Store {
	t.Helper()
	s, err := Open(t.Context(), url)
	must(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func pair(t *testing.T) (a, b *Store) {
	url := newSchema(t)
	return mustOpen(t, url), mustOpen(t, url)
}

func TestRealContract(t *testing.T) {
	storetest.Run(t, func(t *testing.T) (storetest.Store, storetest.Store) { return pair(t) })
}

func TestRealReplicasStartTogether(t *testing.T) {
	url := newSchema(t)
	var starting sync.WaitGroup
	for range 8 {
		starting.Go(func() {
			if s, err := Open(t.Context(), url); err != nil || s.Close() != nil {
				t.Error(err)
			}
		})
	}
	starting.Wait()
}

func TestRealNewerTablesAreRefusedUntouched(t *testing.T) {
	url := newSchema(t)
	s := mustOpen(t, url)
	_, err := s.db.ExecContext(t.Context(), `UPDATE format SET version = 999`)
	must(t, err)
	if _, err := Open(t.Context(), url); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("got %v", err)
	}
	var version int
	if must(t, s.db.QueryRowContext(t.Context(), `SELECT version FROM format`).Scan(&version)); version != 999 {
		t.Errorf("the version became %d", version)
	}
}

func TestRealLocksShareOneConnection(t *testing.T) {
	a, b := pair(t)
	for i := range 500 {
		_, err := a.Lock(t.Context(), fmt.Sprint(i))
		must(t, err)
	}
	var n int
	must(t, b.db.QueryRowContext(t.Context(), `SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = $1`, a.locks.conn.PgConn().PID()).Scan(&n))
	held, _ := b.Locked(t.Context(), "499")
	other, err := b.Locked(t.Context(), "500")
	if n != 500 || !held || other || err != nil {
		t.Errorf("%d locks on the connection; held %v, other %v, %v", n, held, other, err)
	}
}

// cutOff breaks the connection with a's locks, and keeps a from noticing until
// the function that it returns is called.
func cutOff(t *testing.T, a, b *Store) (notice func()) {
	a.locks.mu.Lock()
	_, err := b.db.ExecContext(t.Context(), `SELECT pg_terminate_backend($1, 10000)`, a.locks.conn.PgConn().PID())
	must(t, err)
	return func() {
		a.locks.mu.Unlock()
		_, err := a.Lock(t.Context(), rand.Text())
		must(t, err)
	}
}

func TestRealLocksAreRegainedOrFenced(t *testing.T) {
	a, b := pair(t)
	origin := ferrule.Event{Seq: 1, Kind: ferrule.KindOpen, Origin: new(ferrule.Origin)}
	_, err := a.Lock(t.Context(), "kept")
	must(t, err)
	unlock, err := a.Lock(t.Context(), "lost")
	must(t, err)
	notice := cutOff(t, a, b)
	_, err = b.Lock(t.Context(), "lost")
	notice()
	must(t, err)

	must(t, a.Append(t.Context(), "kept", 0, origin))
	if _, err := b.Lock(t.Context(), "kept"); !errors.Is(err, ferrule.ErrBusy) {
		t.Errorf("taking a regained lock: %v", err)
	}
	if err := a.Append(t.Context(), "lost", 0, origin); !errors.Is(err, ferrule.ErrConflict) {
		t.Errorf("appending under a lost lock: %v", err)
	}
	unlock()
	if held, err := a.Locked(t.Context(), "lost"); !held {
		t.Errorf("the loser released the winner's lock: %v", err)
	}
}

// The first turn waits for an approval, loses its lock and does not know. A
// second finishes its work, and then the first gets its yes.
func TestRealTurnWithoutItsLockRunsNothing(t *testing.T) {
	a, b := pair(t)
	var ran atomic.Int32
	first := ferrule.Agent{
		Store: a, Model: llmtest.Script(llmtest.Call("act", nil), llmtest.Say("Done.")),
		Tools: []*ferrule.Tool{ferrule.NewTool("act", "", func(context.Context, struct{}) (int32, error) { return ran.Add(1), nil })},
	}
	second := first
	second.Store, second.Policy.Mode = b, permission.Bypass
	first.Approve = func(ctx context.Context, _ *ferrule.Approval) (ferrule.Decision, error) {
		cutOff(t, a, b)
		defer a.locks.mu.Unlock()
		session, err := second.Open(ctx, &ferrule.SessionOptions{Resume: "s"})
		if err != nil {
			return ferrule.Decision{}, err
		}
		for _, err = range session.Send(ctx) { //nolint:revive // only the end matters
		}
		return ferrule.Decision{Allow: true}, err
	}
	session, err := first.Open(t.Context(), &ferrule.SessionOptions{ID: "s"})
	must(t, err)
	for _, err = range session.Send(t.Context(), llm.Text("Act.")) { //nolint:revive // as above
	}
	if !errors.Is(err, ferrule.ErrConflict) || ran.Load() != 1 {
		t.Errorf("the tool ran %d times, and the first turn ended with %v", ran.Load(), err)
	}
}

func TestRealAppendOutlastsItsConnection(t *testing.T) {
	a, b := pair(t)
	log := []ferrule.Event{{Seq: 1, Kind: ferrule.KindOpen, Origin: new(ferrule.Origin)}, {Seq: 2, Kind: ferrule.KindNote, Text: "ours"}}
	must(t, a.Append(t.Context(), "s", 0, log[0]))
	_, err := a.Lock(t.Context(), "s")
	must(t, err)
	var pid int
	must(t, a.db.QueryRowContext(t.Context(), `SELECT pg_backend_pid()`).Scan(&pid))
	_, err = b.db.ExecContext(t.Context(), `SELECT pg_terminate_backend($1, 10000)`, pid)
	must(t, err)
	must(t, a.Append(t.Context(), "s", 1, log[1]))

	must(t, a.expect(t.Context(), "s", 1, log[1]))
	if log[1].Text = "theirs"; a.expect(t.Context(), "s", 1, log[1]) == nil {
		t.Error("another writer's entry passed for ours")
	}
}

func TestRealBroadcast(t *testing.T) {
	a, b := pair(t)
	heard := make(chan []byte, 8)
	var listening sync.WaitGroup
	t.Cleanup(listening.Wait)
	listening.Go(func() {
		_ = b.Listen(t.Context(), func(m []byte) { heard <- m })
		close(heard)
	})
	<-heard
	for _, size := range []int{1, partBytes, partBytes + 1, 1 << 20} {
		message := bytes.Repeat([]byte{0xff}, size)
		must(t, a.Broadcast(t.Context(), message))
		if got := <-heard; !bytes.Equal(got, message) {
			t.Errorf("heard %d bytes of %d", len(got), size)
		}
	}
}
