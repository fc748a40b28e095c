//go:build real

package change

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/netbox/netboxtest"
	"github.com/ferrule/ferrule/netbox/query"
	"github.com/ferrule/ferrule/store/sqlite"
)

// A rig is an editor on the scratch NetBox whose writes can be interfered with.
type rig struct {
	*testing.T
	*Editor
	ferrule.Log
	name        string // stands for NAME in sets
	beforeWrite func()
	appends     int // that succeed before the journal dies, if positive
}

func newRig(t *testing.T, token string) *rig {
	store, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "journal.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	r := &rig{T: t, Log: store, name: "t" + strings.ToLower(rand.Text()[:8])}
	cfg := netboxtest.Scratch.Config(t)
	cfg.Token, cfg.Transport = netboxtest.Scratch.Env(t, token), r
	r.Editor = &Editor{DB: query.Live(netboxtest.NewClient(t, cfg)), Journal: r, Patience: time.Nanosecond}
	return r
}

func (r *rig) RoundTrip(req *http.Request) (*http.Response, error) {
	if hook := r.beforeWrite; hook != nil && req.Method != http.MethodGet {
		r.beforeWrite = nil
		hook()
	}
	return http.DefaultTransport.RoundTrip(req)
}

var errKilled = errors.New("killed")

// Append imitates a kill: the last entry is stored, and nothing follows it.
func (r *rig) Append(ctx context.Context, log string, after int64, entries ...ferrule.Event) error {
	if r.appends < 0 {
		return errKilled
	}
	if r.appends == 1 {
		if r.appends = -1; strings.Contains(string(entries[0].Data), `"outcome":"unknown"`) {
			_ = r.Log.Append(ctx, log, after, entries...) // killed before sending; otherwise, before hearing
		}
		return errKilled
	}
	if r.appends > 0 {
		r.appends--
	}
	return r.Log.Append(ctx, log, after, entries...)
}

func (r *rig) plan(steps string) (*Plan, error) {
	set, err := Parse("steps:\n" + strings.ReplaceAll(steps, "NAME", r.name))
	if err != nil {
		return nil, err
	}
	return r.Propose(r.Context(), set)
}

func (r *rig) must(plan *Plan, err error) *Plan {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
	return plan
}

func (r *rig) apply(plan *Plan, err error) string {
	r.Helper()
	if _, err := r.must(plan, err).Apply(r.Context()); err != nil {
		r.Fatal(err)
	}
	return plan.ID
}

func (r *rig) fails(err error, want string) {
	r.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		r.Fatalf("got %v, want an error with %q", err, want)
	}
}

func (r *rig) want(sql, want string) {
	r.Helper()
	result, err := r.DB.Query(r.Context(), strings.ReplaceAll(sql, "NAME", r.name), nil)
	if err != nil || fmt.Sprint(result.Rows) != want {
		r.Fatalf("%s: got %v, %v; want %s", sql, result, err, want)
	}
}

func TestRealChanges(t *testing.T) {
	base := newRig(t, "NETBOX_WRITE_TOKEN")
	run := func(name string, f func(*rig)) {
		t.Run(name, func(t *testing.T) {

			base.name = "t" + strings.ToLower(rand.Text()[:8])
			base.T, base.appends, base.beforeWrite = t, 0, nil
			f(base)
		})
	}
	run("races", func(r *rig) {
		_, err := r.plan("- {update: sites, target: Albany, set: {dscrption: x}}")
		r.fails(err, `did you mean "description"`)
		_, err = r.plan("- {update: interfaces, target: eno1, set: {mtu: 1}}")
		r.fails(err, "single one out")
		_, err = r.plan("- {delete: sites, sql: SELECT id FROM racks LIMIT 1}")
		r.fails(err, "another table")

		made := r.apply(r.plan("- {create: tenants, set: {name: NAME-1, slug: NAME-1}}\n- {create: tenants, set: {name: NAME-2, slug: NAME-2}}"))
		const both = "- {update: tenants, target: [NAME-1, NAME-2], set: {description: mine}}"
		mine := r.must(r.plan(both))
		r.beforeWrite = func() { r.apply(r.plan("- {update: tenants, target: NAME-2, set: {comments: theirs}}")) }
		_, err = mine.Apply(r.Context())
		r.fails(err, `is now "theirs"`)
		r.want("SELECT description FROM tenants WHERE name LIKE 'NAME%'", "[[] []]")
		_, err = r.Undo(r.Context(), made)
		r.fails(err, `is now "theirs"`)

		r.apply(r.Undo(r.Context(), r.apply(r.plan(both))))
		mine = r.must(r.plan(both))
		r.apply(r.plan("- {delete: tenants, target: [NAME-1, NAME-2]}"))
		_, err = mine.Apply(r.Context())
		r.fails(err, "is gone")
	})
	run("kill at every step", func(r *rig) {
		const steps = "- {create: contacts, as: c, set: {name: NAME}}\n- {update: contacts, target: $c, set: {title: x}}"
		for n := 3; n <= 6; n++ { // the first two entries come before any write
			r.name += "x"
			plan := r.must(r.plan(steps))
			r.appends = n
			_, err := plan.Apply(r.Context())
			r.fails(err, "killed")
			r.appends = 0
			report, err := r.Status(r.Context(), plan.ID)
			if err != nil || report.Count(Done) != (n-2)/2 || report.Count(Unknown) > 0 {
				r.Fatalf("kill %d: %+v, %v", n, report, err)
			}
			r.apply(r.Finish(r.Context(), plan.ID))
			r.want("SELECT title FROM contacts WHERE name = 'NAME'", "[[x]]")
			r.apply(r.Undo(r.Context(), plan.ID))
			r.want("SELECT title FROM contacts WHERE name = 'NAME'", "[]")
		}
	})
	run("two allocations at once", func(r *rig) {
		const step = "- {allocate: prefixes, from: 10.0.128.0/19, length: %d, set: {description: NAME}}"
		first, second := r.must(r.plan(fmt.Sprintf(step, 27))), r.must(r.plan(fmt.Sprintf(step, 28)))
		r.beforeWrite = func() { r.apply(second, nil) }
		_, err := first.Apply(r.Context())
		r.fails(err, "no longer free")
		r.want("SELECT masklen(prefix) FROM prefixes WHERE description = 'NAME'", "[[28]]")
		r.apply(r.Undo(r.Context(), second.ID)) // or the next run's two would not overlap
	})
	run("branch and undo", func(r *rig) {
		text, err := os.ReadFile("testdata/branch.yaml")
		if err != nil {
			r.Fatal(err)
		}
		_, steps, _ := strings.Cut(strings.NewReplacer("Troy", "NAME", "troy", "NAME").Replace(string(text)), "steps:\n")
		id := r.apply(r.plan(steps))
		r.want("SELECT count(primary_ip4_id) FROM devices WHERE name LIKE 'NAME%'", "[[2]]")
		r.apply(r.Undo(r.Context(), id))
		r.want("SELECT id FROM sites WHERE name = 'NAME'", "[]")
	})
	run("read-only token", func(r *rig) {
		reader := *r.Editor
		var err error
		if reader.DB, err = r.DB.WithToken(netboxtest.Scratch.Env(r.T, "NETBOX_TOKEN")); err != nil {
			r.Fatal(err)
		}
		report, err := r.must(reader.Propose(r.Context(), &Set{Steps: []Step{{Create: "contacts", Set: map[string]any{"name": r.name}}}})).Apply(r.Context())
		if r.fails(err, "read-only"); report.Summary() != "1 not done" {
			r.Fatal(report.Summary())
		}
	})
}
