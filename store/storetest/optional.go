package storetest

import (
	"context"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ferrule/ferrule"
)

func ifOffered[S Store](test func(t *testing.T, a, b S)) func(*testing.T, Store, Store) {
	return func(t *testing.T, a, b Store) {
		if _, ok := a.(S); !ok {
			t.Skip("the store does not offer this")
		}
		test(t, a.(S), b.(S))
	}
}

type accounts interface {
	Store
	SaveSignIn(ctx context.Context, id string, sealed []byte, expires time.Time) error
	SignIn(ctx context.Context, id string) ([]byte, error)
	DeleteSignIn(ctx context.Context, id string) error
	AddSpend(ctx context.Context, owner, day string, cost float64) (float64, error)
}

func testAccounts(t *testing.T, a, b accounts) {
	must(t, a.SaveSignIn(t.Context(), "live", []byte("\x00\xff"), time.Now().Add(time.Hour)))
	must(t, a.SaveSignIn(t.Context(), "expired", []byte("x"), time.Now().Add(-time.Hour)))
	if sealed, err := b.SignIn(t.Context(), "live"); string(sealed) != "\x00\xff" {
		t.Errorf("got %q, %v", sealed, err)
	}
	must(t, b.DeleteSignIn(t.Context(), "live"))
	for _, id := range []string{"live", "expired"} {
		_, err := a.SignIn(t.Context(), id)
		expect(t, err, ferrule.ErrNotFound)
	}
	for _, step := range []struct {
		owner, day string
		want       float64
	}{{"me", "mon", 0.1}, {"me", "mon", 0.2}, {"me", "tue", 0.1}, {"them", "mon", 0.1}} {
		if total, err := a.AddSpend(t.Context(), step.owner, step.day, 0.1); total != step.want {
			t.Errorf("%v: got %v, %v", step, total, err)
		}
	}
}

type archive interface {
	Store
	Export(context.Context, io.Writer) (int, error)
	Import(context.Context, io.Reader) (int, error)
	Prune(ctx context.Context, before time.Time) (int, error)
}

func testArchive(t *testing.T, a, b archive) {
	ctx := t.Context()
	export := func() string {
		var out strings.Builder
		_, err := a.Export(ctx, &out)
		must(t, err)
		return out.String()
	}
	load := func(text string, want int, problem string) {
		t.Helper()
		n, err := b.Import(ctx, strings.NewReader(text))
		if n != want || (err == nil) != (problem == "") || err != nil && !strings.Contains(err.Error(), problem) {
			t.Errorf("imported %d, %v; want %d, %q", n, err, want, problem)
		}
	}
	prune := func(before time.Time, want int) {
		t.Helper()
		if n, err := b.Prune(ctx, before); n != want || err != nil {
			t.Errorf("pruned %d, %v; want %d", n, err, want)
		}
	}

	journal := entries("me", "")
	journal[1].Kind = ferrule.KindData
	old, unused, recent := entries("me", "one"), entries("me"), entries("them", "one", "two")
	for id, log := range map[string][]ferrule.Event{"journal": journal, "old": old, "unused": unused, "recent": recent[:2]} {
		must(t, a.Append(ctx, id, 0, log...))
	}
	must(t, a.Rename(ctx, "me", "old", "Renamed"))
	must(t, a.Attach(ctx, "old", "key", []byte("\x00\xff")))
	early := export()
	must(t, a.Append(ctx, "recent", 2, recent[2]))
	late := export()

	prune(recent[2].Time, 2)
	prune(recent[2].Time.Add(time.Second), 1)
	if len(read(t, a, "journal", 0)) != 2 {
		t.Error("a journal was pruned")
	}
	load("id,title\n", 0, "not an export")
	load(`{"ferrule_export":2}`, 0, "upgrade")
	load(strings.ReplaceAll(early, `"version":1`, `"version":99`), 0, "upgrade")
	load(early[:strings.LastIndex(early, `{"count"`)], 3, "cut short")
	load(early, 0, "")
	load(late, 1, "")
	load(early, 0, "")

	found, err := a.List(ctx, ferrule.Query{Owner: "me", Search: "one"})
	must(t, err)
	data, err := a.Attachment(ctx, "old", "key")
	want := []ferrule.SessionInfo{{ID: "old", Agent: "agent", Title: "Renamed", Created: old[0].Time, Updated: old[1].Time, Cost: 0.25}}
	if diff := cmp.Diff(want, found) + cmp.Diff(recent, read(t, a, "recent", 0)); diff != "" || string(data) != "\x00\xff" {
		t.Errorf("%s; attachment %q, %v", diff, data, err)
	}

	must(t, a.Delete(ctx, "me", "old"))
	must(t, a.Delete(ctx, "them", "recent"))
	must(t, a.Append(ctx, "old", 0, entries("someone else")...))
	load(late, 1, "session old: not imported")
}
