package change

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ferrule/ferrule"
)

// The journal has one log for each set: an origin, a header, then entries.
// One more log lists the sets.
const (
	journalVersion = 1
	indexLog       = "netbox-changes"
)

func logName(id string) string { return "netbox-change-" + id }

// A header is a plan as it was approved.
type header struct {
	Version int    `json:"version"`
	URL     string `json:"url"`
	Title   string `json:"title"`
	Undoes  string `json:"undoes,omitempty"`
	Ops     []*op  `json:"ops"`
}

// An Outcome says how far a write has come.
type Outcome string

// The outcomes.
const (
	NotDone Outcome = "not done"
	Unknown Outcome = "unknown" // it was about to be sent, and no answer was recorded
	Done    Outcome = "done"
)

// An entry moves one op to an outcome, or hands the set over to its undoing.
type entry struct {
	Op      int     `json:"op"`
	Outcome Outcome `json:"outcome,omitempty"`
	Problem string  `json:"problem,omitempty"`

	// These say how to recognise the write if its answer is lost.
	Sent   time.Time `json:"sent,omitzero"`
	Floor  int64     `json:"floor,omitempty"` // whatever it creates has a higher id
	Before *object   `json:"before,omitempty"`

	After *object   `json:"after,omitempty"`
	Ended time.Time `json:"ended,omitzero"` // by NetBox's clock, and no earlier than the truth

	UndoneBy string `json:"undone_by,omitempty"`
}

// A record is a set's journal, folded.
type record struct {
	header
	id      string
	started time.Time

	mu       sync.Mutex // for the batches of one wave, which note in parallel
	seq      int64
	entries  []entry // the latest for each op
	undoneBy string
	ids      map[int64]int64 // by stand-in
	latest   map[key]*object // as this set left each object
	gone     map[key]bool
}

func newRecord(id string, h header) *record {
	r := &record{header: h, id: id, ids: map[int64]int64{}, latest: map[key]*object{}, gone: map[key]bool{}}
	for n := range h.Ops {
		r.entries = append(r.entries, entry{Op: n, Outcome: NotDone})
	}
	return r
}

func (s *server) newRecord(title string, ops []*op) *record {
	h := header{Version: journalVersion, URL: s.client.URL(), Title: strings.Join(strings.Fields(title), " "), Ops: ops}
	return newRecord(strings.ToLower(rand.Text()[:8]), h)
}

func (r *record) fold(e entry) {
	if e.UndoneBy != "" {
		r.undoneBy = e.UndoneBy
		return
	}
	if e.Before == nil {
		e.Before = r.entries[e.Op].Before
	}
	r.entries[e.Op] = e
	if o := r.Ops[e.Op]; e.Outcome == Done {
		o.markGone(r.gone)
		if e.After != nil {
			r.ids[o.ID], r.latest[key{o.Table, e.After.ID}] = e.After.ID, e.After
		}
	}
}

// having returns the positions of the ops with an outcome.
func (r *record) having(outcome Outcome) (positions []int) {
	for n, e := range r.entries {
		if e.Outcome == outcome {
			positions = append(positions, n)
		}
	}
	return positions
}

// write appends to a log, which it starts if after is zero, and returns the new
// position. What has happened must be recorded even if ctx has ended.
func (e *Editor) write(ctx context.Context, log string, after int64, values ...any) (int64, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	var events []ferrule.Event
	if after == 0 {
		events = append(events, ferrule.Event{Kind: ferrule.KindOpen, Origin: &ferrule.Origin{Version: ferrule.LogVersion, Agent: indexLog, Owner: e.Owner}})
	}
	for _, v := range values {
		data, err := json.Marshal(v)
		if err != nil {
			return after, err
		}
		events = append(events, ferrule.Event{Kind: ferrule.KindData, Data: data})
	}
	for i := range events {
		events[i].Seq, events[i].Time = after+int64(i)+1, time.Now().UTC()
	}
	if err := e.Journal.Append(ctx, log, after, events...); err != nil {
		return after, fmt.Errorf("write the journal: %w", err)
	}
	if durable, ok := e.Journal.(interface{ Sync(context.Context) error }); ok {
		if err := durable.Sync(ctx); err != nil {
			return after + int64(len(events)), fmt.Errorf("write the journal: %w", err)
		}
	}
	return after + int64(len(events)), nil
}

// note journals entries, all or none. It fails if another process has written
// to the set since r was read.
func (e *Editor) note(ctx context.Context, r *record, entries ...entry) (err error) {
	if len(entries) == 0 {
		return nil
	}
	values := make([]any, len(entries))
	for i := range entries {
		values[i] = entries[i]
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	before := r.seq
	if r.seq, err = e.write(ctx, logName(r.id), r.seq, values...); r.seq > before {
		for _, entry := range entries {
			r.fold(entry)
		}
	}
	return err
}

// begin journals an approved plan. It is listed first, so that no crash can
// leave a set that has written and cannot be found.
func (e *Editor) begin(ctx context.Context, r *record) error {
	for {
		_, seq, err := e.index(ctx)
		if err == nil {
			_, err = e.write(ctx, indexLog, seq, r.id)
		}
		if err == nil {
			break
		} else if !errors.Is(err, ferrule.ErrConflict) {
			return err
		}
	}
	var err error
	r.started = time.Now()
	r.seq, err = e.write(ctx, logName(r.id), 0, r.header)
	return err
}

func (e *Editor) index(ctx context.Context) (ids []string, seq int64, _ error) {
	for event, err := range e.Journal.Entries(ctx, indexLog, 0) {
		if err != nil {
			return nil, 0, err
		}
		var id string
		if seq = event.Seq; json.Unmarshal(event.Data, &id) == nil {
			ids = append(ids, id)
		}
	}
	return ids, seq, nil
}

// load returns [ferrule.ErrNotFound] for someone else's set too.
func (e *Editor) load(ctx context.Context, id string) (*record, error) {
	var r *record
	for event, err := range e.Journal.Entries(ctx, logName(id), 0) {
		if err != nil {
			return nil, err
		}
		if event.Origin != nil {
			if event.Origin.Owner != e.Owner && !e.AnyOwner {
				break
			}
			continue
		}
		if r == nil {
			var h header
			if err = decode(event.Data, &h); h.Version > journalVersion {
				return nil, fmt.Errorf("change %s was written by a newer Ferrule (format %d): upgrade to open it", id, h.Version)
			}
			r = newRecord(id, h)
			r.started = event.Time
		} else {
			var next entry
			if err = decode(event.Data, &next); err == nil && (next.Op < 0 || next.Op >= len(r.Ops)) {
				err = errors.New("an entry belongs to no step")
			} else if err == nil {
				r.fold(next)
			}
		}
		if err != nil {
			return nil, fmt.Errorf("read the journal of change %s: %w", id, err)
		}
		r.seq = event.Seq
	}
	if r == nil {
		return nil, fmt.Errorf("change %s: %w", id, ferrule.ErrNotFound)
	}
	return r, nil
}

// lock claims a set. Whoever holds it may send its writes and judge lost ones.
func (e *Editor) lock(ctx context.Context, id string) (unlock func(), err error) {
	if unlock, err = e.Journal.Lock(ctx, logName(id)); errors.Is(err, ferrule.ErrBusy) {
		return nil, fmt.Errorf("change %s is being applied right now: try again when it ends", id)
	}
	return unlock, err
}

// Recent returns the owner's latest sets, newest first, as the journal alone has them.
func (e *Editor) Recent(ctx context.Context, limit int) ([]*Report, error) {
	ids, _, err := e.index(ctx)
	if err != nil {
		return nil, err
	}
	var reports []*Report
	for _, id := range slices.Backward(ids) {
		r, err := e.load(ctx, id)
		if errors.Is(err, ferrule.ErrNotFound) {
			continue
		} else if err != nil {
			return nil, err
		}
		if reports = append(reports, r.report(nil)); len(reports) == limit {
			break
		}
	}
	return reports, nil
}
