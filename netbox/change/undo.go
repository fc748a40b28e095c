package change

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ferrule/ferrule/internal/render"
)

// open reads a set and settles its lost writes.
func (e *Editor) open(ctx context.Context, id string, wait bool) (*server, *record, error) {
	unlock, err := e.lock(ctx, id)
	if err != nil {
		return nil, nil, err
	}
	defer unlock()
	r, err := e.load(ctx, id)
	if err != nil {
		return nil, nil, err
	}
	if r.URL != e.DB.URL() {
		return nil, r, invalidf("change %s was made in %s, not %s", id, r.URL, e.DB.URL())
	}
	s, err := e.connect(ctx)
	if err != nil {
		return nil, r, err
	}
	return s, r, s.settle(ctx, r, wait)
}

// Status says what became of a set, asking NetBox about any write whose answer
// was lost. If NetBox cannot say, the journal's report comes with the error.
func (e *Editor) Status(ctx context.Context, id string) (*Report, error) {
	s, r, err := e.open(ctx, id, false)
	switch {
	case r == nil:
		return nil, err
	case s == nil:
		return r.report(nil), err
	}
	return r.report(s.cat), err
}

// Finish plans the writes of a stopped set that were not done. It first waits
// until it knows the outcome of all the others.
func (e *Editor) Finish(ctx context.Context, id string) (*Plan, error) {
	s, r, err := e.open(ctx, id, true)
	if err != nil {
		return nil, err
	}
	if r.undoneBy != "" {
		return nil, invalidf("change %s cannot be finished, since change %s undoes it", id, r.undoneBy)
	}
	if r.Undoes != "" {
		return s.finishUndo(ctx, r)
	}
	return s.finish(ctx, r)
}

func (s *server) finish(ctx context.Context, r *record) (*Plan, error) {
	tasks, err := s.tasks(r, r.having(NotDone))
	if err == nil {
		_, err = s.check(ctx, r, tasks)
	}
	if err != nil {
		return nil, err
	}
	return s.newPlan(r, fmt.Sprintf("This is the rest of change %s (%s).", r.id, r.report(nil).Summary())), nil
}

// finishUndo goes on with an undo, unless that never began or was replaced.
func (s *server) finishUndo(ctx context.Context, r *record) (*Plan, error) {
	original, err := s.load(ctx, r.Undoes)
	if err != nil {
		return nil, err
	}
	if original.undoneBy != r.id || len(r.having(Done)) == 0 {
		return nil, invalidf("change %s wrote nothing: undo %s again instead", r.id, r.Undoes)
	}
	return s.finish(ctx, r)
}

// Undo plans the reverse of a set's creates and updates, as far as they were
// done. It refuses with [ErrChanged] if anyone has since edited those objects,
// or built on the ones that it would delete. If an earlier undo stopped part of
// the way, the plan is the rest of that.
func (e *Editor) Undo(ctx context.Context, id string) (*Plan, error) {
	s, r, err := e.open(ctx, id, true)
	if err != nil {
		return nil, err
	}
	if r.undoneBy != "" {
		_, earlier, err := e.open(ctx, r.undoneBy, true)
		switch {
		case err != nil:
			return nil, err
		case len(earlier.having(NotDone)) == 0:
			return nil, invalidf("change %s was already undone by change %s", id, earlier.id)
		case len(earlier.having(Done)) > 0:
			return s.finish(ctx, earlier)
		}
	}

	tasks, err := s.tasks(r, r.having(Done))
	if err != nil {
		return nil, err
	}
	live, err := s.read(ctx, keysOf(opsOf(tasks)))
	if err != nil {
		return nil, err
	}
	var ops []*op
	var conflicts []string
	deletes, checked := 0, map[key]bool{}
	for _, t := range slices.Backward(tasks) {
		now := live[t.key]
		if t.Action == remove {
			deletes++
		}
		if t.Action == remove || t.Action == find || r.gone[t.key] || now == nil && r.Ops[t.n].ID < 0 {
			continue
		}
		if !checked[t.key] {
			checked[t.key] = true
			conflicts = append(conflicts, r.edits(t.fields, t.Table+" "+mention(t.Label, t.ID), t.expect, now)...)
		}
		o := r.reverse(t)
		if now != nil && o.Action == remove && now.Stamp != t.expect.Stamp {
			o.note = "It was saved again at " + now.Stamp + ", though no field that Ferrule can see differs"
		}
		ops = append(ops, o)
	}
	if conflicts != nil {
		return nil, changedError("change "+id, conflicts)
	}
	if ops, err = s.inspect(ctx, ops, live); errors.Is(err, ErrInvalid) {
		return nil, changedError("change "+id, strings.Split(err.Error(), "\n"))
	} else if err != nil {
		return nil, err
	}
	if err := changedError("change "+id, s.builtOn(r, ops)); err != nil {
		return nil, err
	}

	note := ""
	if deletes > 0 {
		note = "This does not bring back " + render.Count(deletes, "deleted object") + "."
	}
	reverse := s.newRecord("Undo "+id+": "+r.Title, ops)
	reverse.Undoes = id
	plan := s.newPlan(reverse, note)
	plan.undoes = r
	return plan, nil
}

// reverse returns the op that takes back a task that is done.
func (r *record) reverse(t *task) *op {
	if t.Action == create {
		return &op{Action: remove, key: t.key}
	}
	// NetBox may have changed more than it was asked to, as when a port's mode
	// clears its VLANs.
	e := r.entries[t.n]
	o := &op{Action: update, key: t.key, Set: state{}}
	changed := t.fields.differing(e.Before.State, e.After.State)
	for _, f := range t.fields.list {
		pair := []string{f.Name}
		if f.generic != "" {
			pair = append(pair, f.generic+"_type")
		}
		if slices.ContainsFunc(changed, func(c field) bool { return slices.Contains(pair, c.Name) }) {
			for _, name := range pair {
				o.Set[name] = e.Before.State[name]
			}
		}
	}
	return o
}

// builtOn lists other people's work that deleting a set's objects would harm:
// whatever depends on them that neither the set nor NetBox made along with them,
// or that was saved after the set ended.
func (s *server) builtOn(r *record, ops []*op) (conflicts []string) {
	var ended time.Time
	made := map[key]bool{}
	for n, e := range r.entries {
		if e.Ended.After(ended) {
			ended = e.Ended
		}
		if o := r.Ops[n]; o.Action == create {
			made[key{o.Table, r.real(o.ID)}] = true
		}
	}
	for _, o := range ops {
		if o.Fallout == nil {
			continue
		}
		for _, d := range o.Fallout.Dependents {
			t, _ := s.cat.Table(d.Table) // it was just read
			automatic := d.Effect == cleared || templatesOf(s.cat, t) != nil || d.Table == "cable_terminations" || d.Table == "mac_addresses"
			saved, _ := time.Parse(time.RFC3339, d.stamp)
			if !made[d.key] && (!automatic || saved.After(ended)) {
				conflicts = append(conflicts, fmt.Sprintf("%s %s, which depends on %s, was added or edited", d.Table, mention(d.Label, d.ID), o.subject()))
			}
		}
	}
	return conflicts
}
