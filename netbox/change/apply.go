package change

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/netbox"
)

// parallel is how many requests one piece of work has waiting on NetBox.
const parallel = 4

// Apply makes the reviewed writes, in order, and stops at the first problem.
// Call it only with a person's approval. It works once.
//
// The report is nil only if the plan never reached the journal. If ctx ends, the
// writes in flight are seen through and no more are sent.
func (p *Plan) Apply(ctx context.Context) (*Report, error) {
	s, r := p.server, p.record
	if p.applied.Swap(true) {
		return nil, errors.New("a plan is applied only once: propose it again")
	}
	if len(r.having(NotDone)) == 0 {
		return r.report(s.cat), nil
	}
	for _, held := range []*record{p.undoes, r} {
		if held == nil {
			continue
		}
		unlock, err := s.lock(ctx, held.id)
		if err != nil {
			return nil, err
		}
		defer unlock()
		for range s.Journal.Entries(ctx, logName(held.id), held.seq) {
			return nil, fmt.Errorf("change %s has moved on since this review: start again", held.id)
		}
	}
	if r.seq == 0 {
		if err := s.begin(ctx, r); err != nil {
			return nil, err
		}
	}
	run := &run{server: s, record: r, floors: map[string]int64{}}
	err := run.all(ctx, p.undoes)
	return r.report(s.cat), err
}

// A run is one attempt at the ops of a set that are not done.
type run struct {
	*server
	*record
	floors map[string]int64 // by table

	progress    sync.Mutex
	done, total int
}

func (r *run) all(ctx context.Context, undoes *record) error {
	pending := r.having(NotDone)
	for _, n := range pending {
		if r.Ops[n].Action != find { // the review does not show those
			r.total++
		}
	}
	tasks, err := r.tasks(r.record, pending)
	if err != nil {
		return err
	}
	// Whatever is already wrong stops the set before its first write.
	live, err := r.check(ctx, r.record, tasks)
	if err != nil {
		return err
	}
	if len(pending) == len(r.Ops) {
		if err := unsaved(tasks, live); err != nil {
			return err
		}
	}
	if undoes != nil {
		if err := r.note(ctx, undoes, entry{UndoneBy: r.id}); err != nil {
			return err
		}
	}
	for len(tasks) > 0 {
		var positions []int
		for _, t := range tasks[:r.waveSize(tasks)] {
			positions = append(positions, t.n)
		}
		if err := r.wave(ctx, positions, live); err != nil {
			return err
		}
		tasks, live = tasks[len(positions):], nil
	}
	return r.readBack(context.WithoutCancel(ctx), r.record, pending)
}

// unsaved catches edits to fields that Ferrule cannot see, such as secrets.
func unsaved(tasks []*task, live map[key]*object) error {
	var conflicts []string
	for _, t := range tasks {
		if now := live[t.key]; now != nil && t.expect != nil && now.Stamp != t.expect.Stamp {
			conflicts = append(conflicts, t.subject()+" was saved again at "+now.Stamp)
		}
	}
	return changedError("the review", conflicts)
}

// waveSize returns how many of the first tasks may be done in any order.
func (r *run) waveSize(tasks []*task) int {
	first := tasks[0]
	if first.Action != update && (first.Action != remove || r.nests(first.Table)) {
		return 1
	}
	targets, freed := map[int64]bool{}, map[[2]string]bool{}
	for i, t := range tasks {
		_, moves := t.Set["position"]
		if i > 0 && (t.Action != first.Action || t.Table != first.Table || targets[t.ID] || moves) {
			return i
		}
		for name, v := range t.Set {
			f, _ := t.fields.get(name)
			// It may need a name or address that an earlier task gives up, or
			// refer to an object that one changes.
			if freed[[2]string{name, f.canonical(v.Data)}] || f.Ref == t.Table && targets[idOf(v.Data)] {
				return i
			}
		}
		for name, v := range t.Set {
			if f, _ := t.fields.get(name); t.Before != nil && f.Choices == nil && f.Kind != netbox.KindBoolean {
				if old := t.Before.State[name].Data; !blank(old) && !f.same(old, v.Data) {
					freed[[2]string{name, f.canonical(old)}] = true
				}
			}
		}
		if targets[t.ID] = true; moves {
			return 1
		}
	}
	return len(tasks)
}

// wave does tasks that do not depend on each other. live is their targets, if
// those were checked with no write since.
func (r *run) wave(ctx context.Context, positions []int, live map[key]*object) error {
	tasks, err := r.tasks(r.record, positions)
	if err != nil {
		return err
	}
	first := tasks[0]
	size := min(perRequest, max((len(tasks)+parallel-1)/parallel, 10))
	if first.Action == remove {
		size = perRequest
	}
	if !r.guarded(first.fields.table) {
		size, live = 1, nil // only a read just before each write can guard it
	}

	// A batch that has begun is seen through, so the group's context only
	// keeps more from starting.
	g, starting := errgroup.WithContext(ctx)
	g.SetLimit(parallel)
	if first.Action == remove || first.fields.table.Column("_depth") != nil {
		g.SetLimit(1) // these lock other rows too, and would deadlock
	}
	for batch := range slices.Chunk(tasks, size) {
		g.Go(func() error {
			if starting.Err() != nil {
				return context.Cause(starting)
			}
			return r.batch(ctx, batch, live)
		})
	}
	err = g.Wait()
	if len(r.having(Unknown)) > 0 {
		r.progressf("NetBox's answer was lost; finding out what happened")
		if lost := r.settle(ctx, r.record, true); lost != nil {
			return errors.Join(err, lost)
		}
	}
	undone := slices.DeleteFunc(slices.Clone(positions), func(n int) bool { return r.entries[n].Outcome == Done })
	if len(undone) > 0 && err != nil || errors.Is(err, ferrule.ErrConflict) {
		return err
	}
	return r.problems(positions)
}

// guarded reports whether NetBox enforces If-Match on a table.
func (s *server) guarded(t *netbox.Table) bool {
	return s.cat.AtLeast(4, 6) && t.Column("last_updated") != nil && !t.Plugin()
}

func (r *run) batch(ctx context.Context, tasks []*task, live map[key]*object) (err error) {
	if live == nil {
		if live, err = r.check(ctx, r.record, tasks); err != nil {
			return err
		}
	}
	if t := tasks[0]; t.Action == find {
		return r.find(ctx, t)
	}
	if err := r.send(ctx, tasks, live); err != nil {
		return err
	}
	r.progress.Lock()
	defer r.progress.Unlock()
	r.done += len(tasks)
	r.progressf("applying: %d of %d", r.done, r.total)
	return nil
}

func (r *run) find(ctx context.Context, t *task) error {
	found, err := r.matching(ctx, t.fields, t.Set)
	if err == nil {
		_, err = only(t.fields.table, describe(t.Set), found)
	}
	if err != nil {
		return fmt.Errorf("find %s: %v", t.Label, err) //nolint:errorlint // It is too late for ErrInvalid.
	}
	return r.note(ctx, r.record, entry{Op: t.n, Outcome: Done, After: found[0]})
}
