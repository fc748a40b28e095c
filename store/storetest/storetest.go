// Package storetest checks that a store keeps the contract of [ferrule.Store]
// and [ferrule.Directory].
package storetest

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm"
)

// A Store is what is tested.
type Store interface {
	ferrule.Store
	ferrule.Directory
}

// Run runs the suite. open returns two stores on one new, empty database, as
// two processes would have. What a server and the command line need beyond
// [Store] is tested if they have it.
func Run(t *testing.T, open func(*testing.T) (Store, Store)) {
	for name, test := range map[string]func(*testing.T, Store, Store){
		"entries": testEntries, "conflicts": testConflicts, "locks": testLocks,
		"attachments": testAttachments, "directory": testDirectory, "odd text": testOddText,
		"sign-ins and spend": ifOffered(testAccounts), "export and prune": ifOffered(testArchive),
	} {
		t.Run(name, func(t *testing.T) {
			a, b := open(t)
			test(t, a, b)
		})
	}
}

var ticks atomic.Int64

// entries returns a session's log: its origin, and a prompt for each text.
func entries(owner string, prompts ...string) []ferrule.Event {
	log := []ferrule.Event{{Kind: ferrule.KindOpen, Origin: &ferrule.Origin{Version: ferrule.LogVersion, Agent: "agent", Owner: owner}}}
	for _, prompt := range prompts {
		log = append(log, ferrule.Event{Kind: ferrule.KindPrompt, Blocks: []llm.Block{llm.Text(prompt)}, Spend: &ferrule.Spend{Cost: 0.25}})
	}
	for i := range log {
		log[i].Seq, log[i].Time = int64(i+1), time.Unix(1_800_000_000+ticks.Add(1), 0).UTC()
	}
	return log
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got %v, want %v", err, want)
	}
}

func read(t *testing.T, s Store, session string, after int64) []ferrule.Event {
	t.Helper()
	var log []ferrule.Event
	for e, err := range s.Entries(t.Context(), session, after) {
		must(t, err)
		log = append(log, e)
	}
	return log
}

func testEntries(t *testing.T, a, b Store) {
	log := entries("", slices.Repeat([]string{"nul \x00, quote ' and 東京"}, 1500)...)
	must(t, a.Append(t.Context(), "s", 0, log[:2]...))
	must(t, b.Append(t.Context(), "s", 2, log[2:]...))
	for _, after := range []int64{0, 4, 1499} {
		if diff := cmp.Diff(log[after:], read(t, a, "s", after)); diff != "" {
			t.Errorf("after %d: %s", after, diff)
		}
	}
	if n := len(read(t, a, "s", 1501)) + len(read(t, a, "unknown", 0)); n != 0 {
		t.Errorf("%d entries past the end", n)
	}
}

func testConflicts(t *testing.T, a, b Store) {
	log := entries("", "one", "two")
	must(t, a.Append(t.Context(), "s", 0, log[0]))
	expect(t, b.Append(t.Context(), "s", 0, log[0]), ferrule.ErrConflict)
	expect(t, b.Append(t.Context(), "s", 2, log[2]), ferrule.ErrConflict)
	expect(t, b.Append(t.Context(), "unknown", 1, log[1]), ferrule.ErrConflict)

	var (
		won    atomic.Int32
		racing sync.WaitGroup
	)
	for _, s := range slices.Repeat([]Store{a, b}, 8) {
		racing.Go(func() {
			if err := s.Append(t.Context(), "s", 1, log[1:]...); err == nil {
				won.Add(1)
			} else {
				expect(t, err, ferrule.ErrConflict)
			}
		})
	}
	racing.Wait()
	if n := len(read(t, a, "s", 0)); won.Load() != 1 || n != 3 {
		t.Errorf("%d writers won, leaving %d entries", won.Load(), n)
	}
}

func testLocks(t *testing.T, a, b Store) {
	unlock, err := a.Lock(t.Context(), "s")
	must(t, err)
	for _, s := range []Store{a, b} {
		_, err := s.Lock(t.Context(), "s")
		expect(t, err, ferrule.ErrBusy)
	}
	unlockOther, err := b.Lock(t.Context(), "other")
	must(t, err)
	unlockOther()
	unlock()
	unlock, err = b.Lock(t.Context(), "s")
	must(t, err)
	unlock()
}

func testAttachments(t *testing.T, a, b Store) {
	must(t, a.Append(t.Context(), "s", 0, entries("owner")...))
	must(t, a.Append(t.Context(), "t", 0, entries("owner")...))
	data := bytes.Repeat([]byte{0, 0xff, 'x'}, 1<<20)
	must(t, a.Attach(t.Context(), "s", "key", data))
	got, err := b.Attachment(t.Context(), "s", "key")
	if must(t, err); !bytes.Equal(got, data) {
		t.Errorf("read %d bytes of %d", len(got), len(data))
	}
	_, err = b.Attachment(t.Context(), "t", "key")
	expect(t, err, ferrule.ErrNotFound)

	must(t, b.Delete(t.Context(), "owner", "s"))
	must(t, a.Append(t.Context(), "s", 0, entries("someone else")...))
	_, err = a.Attachment(t.Context(), "s", "key")
	expect(t, err, ferrule.ErrNotFound)
}

func testDirectory(t *testing.T, a, b Store) {
	must(t, a.Append(t.Context(), "old", 0, entries("me", "Which  sites\nare down?", "And in ÅLESUND, 100%?")...))
	must(t, a.Append(t.Context(), "new", 0, entries("me", "Racks")...))
	must(t, a.Append(t.Context(), "empty", 0, entries("me")...))
	must(t, a.Append(t.Context(), "theirs", 0, entries("them", "Which sites?")...))
	expect(t, a.Rename(t.Context(), "me", "theirs", "Mine"), ferrule.ErrNotFound)
	expect(t, a.Delete(t.Context(), "me", "theirs"), ferrule.ErrNotFound)
	must(t, a.Rename(t.Context(), "me", "new", "Zürich"))

	const older, newer = "old|Which sites are down?|0.5", "new|Zürich|0.25"
	for q, want := range map[ferrule.Query][]string{
		{Owner: "me"}:                      {newer, older},
		{Owner: "me", Limit: 1}:            {newer},
		{Owner: "me", Offset: 1}:           {older},
		{Owner: "me", Search: "ålesund"}:   {older},
		{Owner: "me", Search: "ZÜRICH"}:    {newer},
		{Owner: "me", Search: "%"}:         {older},
		{Owner: "me", Agent: "some other"}: nil,
		{Owner: ""}:                        nil,
	} {
		sessions, err := b.List(t.Context(), q)
		must(t, err)
		var got []string
		for _, s := range sessions {
			got = append(got, fmt.Sprint(s.ID, "|", s.Title, "|", s.Cost))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%+v: got %q, want %q", q, got, want)
		}
	}
}

func testOddText(t *testing.T, a, b Store) {
	const odd = "a\x00\xff"
	must(t, a.Append(t.Context(), "s", 0, entries("me", odd)...))
	must(t, a.Attach(t.Context(), "s", "empty", nil))
	_, err := b.Attachment(t.Context(), odd, odd)
	expect(t, err, ferrule.ErrNotFound)
	found, err := b.List(t.Context(), ferrule.Query{Owner: "me", Search: odd})
	if must(t, err); len(found) != 1 || len(read(t, b, odd, 0)) != 0 {
		t.Errorf("found %v", found)
	}
}
