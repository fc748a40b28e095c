package query

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"sync"

	"github.com/ncruces/go-sqlite3"

	"github.com/ferrule/ferrule/netbox"
)

// A run is one statement on live NetBox. Passes and fetches take turns, so only
// fetches, which run in parallel, need mu.
type run struct {
	*statement
	client *netbox.Client
	sizes  *sizes

	counts  bool // the statement counts rows
	limited bool // it has a LIMIT
	vtables map[string]*vtable
	scans   []*scan

	// What the current pass has found.
	wants        []*need
	wanted       map[want]*need
	staleLookups int
	again        bool // a scan has changed, so start over
	replan       bool // a plan has proved unfit

	mu       sync.Mutex
	counted  map[string]int
	reserved int // rows read or about to be
	read     int
}

func newRun(db *DB, st *statement) *run {
	r := &run{statement: st, client: db.client, sizes: db.sizes, vtables: map[string]*vtable{}, counted: map[string]int{}}
	if !st.NoPushdown {
		// SQLite does not tell a virtual table the collation of every condition.
		r.counts = st.tokens.has("count") && !st.tokens.has("collate")
		r.limited = st.tokens.has("limit")
	}
	return r
}

func (r *run) query(ctx context.Context) (*Result, error) {
	if err := r.connect(ctx); err != nil {
		return nil, err
	}
	if err := r.prepare(r.text); err != nil {
		return nil, err
	}
	if err := r.checkSchemas(); err != nil {
		return nil, err
	}
	result := &Result{Columns: r.columnNames(), Hint: r.nullHint()}
	if err := r.checkLiterals(func(t *netbox.Table, c *netbox.Column, value string) bool { return r.offered(ctx, t, c, value) }); err != nil {
		return nil, err
	}
	if err := r.plan(); err != nil {
		return nil, err
	}
	var err error
	if r.replan, err = r.measure(ctx); err != nil {
		return nil, err
	}

	for {
		if r.replan {
			if err := r.plan(); err != nil {
				return nil, err
			}
		}
		r.wants, r.wanted, r.staleLookups, r.again, r.replan = nil, map[want]*need{}, 0, false, false
		result.Rows, err = r.collect(ctx, func() bool { return len(r.wants) > 0 })
		switch {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case r.again || r.replan:
		case len(r.wants) > 0:
			// An error in this pass may be due to the missing rows.
			if err := r.fetch(ctx); err != nil {
				return nil, err
			}
		case err != nil:
			return nil, err
		default:
			result.Read = r.read
			return result, r.link(result, r.labelled)
		}
	}
}

// connect declares the tables that the statement names.
func (r *run) connect(ctx context.Context) error {
	if err := r.open(ctx, ":memory:"); err != nil {
		return err
	}
	for _, t := range r.tables() {
		v := &vtable{Table: t, run: r, rejected: map[string]bool{}, sources: map[string]*source{}}
		r.vtables[t.Name] = v
		//nolint:staticcheck // Its replacement needs Go 1.27.
		err := sqlite3.CreateModule(r.conn, t.Name, nil, func(conn *sqlite3.Conn, _, _, _ string, _ ...string) (*vtable, error) {
			return v, conn.DeclareVTab(createTable(t, ""))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *run) plan() error {
	r.scans = nil
	if r.NoPushdown {
		return r.prepare(r.text)
	}
	return r.prepare(r.plannable(true))
}

// offered asks NetBox about a choice that the cached schema does not list: an
// operator can add choices without changing the version.
func (r *run) offered(ctx context.Context, t *netbox.Table, c *netbox.Column, value string) bool {
	if !t.HasFilter(c.Name) || value == "null" {
		return false
	}
	n, err := r.client.Count(ctx, t.Path, url.Values{c.Name: {value}})
	if e, ok := errors.AsType[*netbox.Error](err); ok && e.Status == http.StatusBadRequest {
		return false
	}
	return err != nil || n > 0 // the statement itself will meet any other failure
}

// labelled looks among the fetched rows for the objects that bear some labels.
func (r *run) labelled(t *netbox.Table, c *netbox.Column, _ []string) (map[string][]int64, error) {
	ids, seen := map[string][]int64{}, map[int64]bool{}
	for _, src := range r.vtables[t.Name].sources {
		slot, ok := src.slots[c]
		if !ok {
			continue
		}
		for _, row := range src.rows {
			if label, ok := row.values[slot].(string); ok && !seen[row.id] {
				seen[row.id] = true
				ids[label] = append(ids[label], row.id)
			}
		}
	}
	return ids, nil
}
