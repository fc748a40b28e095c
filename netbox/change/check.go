package change

import (
	"context"
	"fmt"
	"slices"
)

// A task is an op with the ids that are known by now.
type task struct {
	op
	n      int
	fields fields
	expect *object // how its target should be; nil if nobody has seen it
}

func (r *record) real(id int64) int64 {
	if known, ok := r.ids[id]; ok {
		return known
	}
	return id
}

func (s *server) tasks(r *record, positions []int) ([]*task, error) {
	var tasks []*task
	for _, n := range positions {
		t := &task{op: *r.Ops[n], n: n, expect: r.Ops[n].Before}
		var err error
		if t.fields, err = s.fields(t.Table); err != nil {
			return nil, err
		}
		t.ID, t.Set = r.real(t.ID), t.Set.with(nil)
		for name, v := range t.Set {
			f, ok := t.fields.get(name)
			if !ok {
				return nil, t.fields.unknown(name)
			}
			if f.refers() {
				t.Set[name] = value{mapIDs(v.Data, r.real), v.Text}
			}
		}
		if left := r.latest[t.key]; left != nil {
			t.expect = left
		}
		tasks = append(tasks, t)
	}
	return tasks, nil
}

func opsOf(tasks []*task) []*op {
	ops := make([]*op, len(tasks))
	for i, t := range tasks {
		ops[i] = &t.op
	}
	return ops
}

// check returns the tasks' targets as they are now, or says what someone else
// has done to them, to what a delete takes with it, or to an allocation.
//
// It compares values, because a set's own writes move the timestamps of other
// objects. The timestamps that it returns then guard the write.
func (s *server) check(ctx context.Context, r *record, tasks []*task) (map[key]*object, error) {
	live, err := s.read(ctx, keysOf(opsOf(tasks)))
	if err != nil {
		return nil, err
	}
	var conflicts []string
	checked := map[key]bool{}
	for _, t := range tasks {
		if t.Pool != nil {
			if rival, err := s.rival(ctx, r, t, 0); err != nil {
				return nil, err
			} else if rival != "" {
				conflicts = append(conflicts, fmt.Sprintf("%s is no longer free: there is now %s", t.Label, rival))
			}
		}
		if t.ID > 0 && !checked[t.key] {
			checked[t.key] = true
			conflicts = append(conflicts, r.edits(t.fields, t.subject(), t.expect, live[t.key])...)
		}
	}
	if conflicts != nil {
		return nil, changedError("the review", conflicts)
	}

	ops := opsOf(tasks)
	fallouts, err := s.foresee(ctx, ops)
	if err != nil {
		return nil, err
	}
	// A dependent of two deletes belongs to whichever is found first.
	reviewed := map[key]effect{}
	for _, o := range r.Ops {
		if o.Fallout != nil {
			for _, d := range o.Fallout.Dependents {
				if reviewed[d.key] != taken {
					reviewed[d.key] = d.Effect
				}
			}
		}
	}
	for _, o := range ops {
		if now := fallouts[o]; now != nil {
			for _, d := range now.Dependents {
				doomed := slices.ContainsFunc(r.Ops, func(other *op) bool { return other.Action == remove && other.key == d.key })
				if was := reviewed[d.key]; was != d.Effect && was != taken && !doomed {
					conflicts = append(conflicts, fmt.Sprintf("%s %s now depends on %s", d.Table, mention(d.Label, d.ID), o.subject()))
				}
			}
		}
	}
	return live, changedError("the review", conflicts)
}

// edits lists how an object differs from what it was, leaving out the
// references that the set's own deletes have cleared.
func (r *record) edits(fs fields, subject string, was, now *object) (edits []string) {
	if now == nil {
		return []string{subject + " is gone"}
	}
	if was == nil {
		return nil
	}
	for _, f := range fs.differing(was.State, now.State) {
		old, current := was.State[f.Name], now.State[f.Name]
		left := slices.DeleteFunc(idsIn(old.Data), func(id int64) bool { return r.gone[key{f.Ref, id}] })
		if f.Ref == "" || !slices.Equal(left, idsIn(current.Data)) {
			edits = append(edits, fmt.Sprintf("%s: %s was %q, and is now %q", subject, f.Name, old, current))
		}
	}
	return edits
}

// ignored says how a written object differs from what was sent.
func (t *task) ignored(after *object) string {
	var problems []string
	for _, f := range t.fields.list {
		sent, ok := t.Set[f.Name]
		if have := after.State[f.Name]; ok && !f.same(sent.Data, have.Data) {
			problems = append(problems, fmt.Sprintf("NetBox has %s %q, not %q", f.Name, have, sent))
		}
	}
	return listed(problems, maxListed, "; ")
}

// readBack reads everything that a run wrote once more, at the end.
func (s *server) readBack(ctx context.Context, r *record, positions []int) error {
	tasks, err := s.tasks(r, positions)
	if err != nil {
		return err
	}
	live, err := s.read(ctx, keysOf(opsOf(tasks)))
	if err != nil {
		return fmt.Errorf("every write was accepted, but reading them back failed: %w", err)
	}
	var entries []entry
	for _, t := range tasks {
		e := r.entries[t.n]
		switch {
		case t.Action == remove && live[t.key] != nil:
			e.Outcome, e.Problem = NotDone, "NetBox accepted the delete, but still has it"
		case r.gone[t.key] || t.Action == find:
		default:
			written := &object{State: state{}}
			for name := range t.Set {
				written.State[name] = t.expect.State[name]
			}
			e.Problem = listed(r.edits(t.fields, "since it was written, it", written, live[t.key]), maxListed, "; ")
		}
		if e.Problem != "" {
			e.After = t.expect
			entries = append(entries, e)
		}
	}
	if err := s.note(ctx, r, entries...); err != nil {
		return err
	}
	return r.problems(positions)
}

// problems returns what is wrong with the ops at the positions, or nil.
func (r *record) problems(positions []int) error {
	var problems []string
	for _, n := range positions {
		if e, o := r.entries[n], r.Ops[n]; e.Problem != "" {
			problems = append(problems, o.Action+" "+o.subject()+": "+e.Problem)
		}
	}
	if problems == nil {
		return nil
	}
	return fmt.Errorf("%s", listed(problems, maxListed, "\n"))
}
