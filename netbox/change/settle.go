package change

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/ferrule/ferrule/netbox"
)

func (e *Editor) patience() time.Duration { return cmp.Or(e.Patience, 2*time.Minute) }

// settle finds out what became of the writes whose answers were lost, and never
// sends one again. With wait, it returns only once it knows or cannot know.
func (s *server) settle(ctx context.Context, r *record, wait bool) error {
	for pause := 250 * time.Millisecond; ; pause = min(2*pause, 5*time.Second) {
		tasks, err := s.tasks(r, r.having(Unknown))
		if err != nil || len(tasks) == 0 {
			return err
		}
		began := time.Now() // an absence counts only from a read begun after the wait
		live, err := s.read(ctx, keysOf(opsOf(tasks)))
		if err != nil {
			return fmt.Errorf("find out what became of a write: %w", err)
		}
		// Lost writes all come from one wave, and so from one table.
		var log map[int64][]string
		if tasks[0].Action == update {
			if log, err = s.messages(ctx, tasks[0].fields.table, update, keysOf(opsOf(tasks))); err != nil {
				return err
			}
		}
		var entries []entry
		var left time.Duration
		for _, t := range tasks {
			sent := r.entries[t.n]
			e, err := s.evidence(ctx, r, t, live[t.key], log[t.ID])
			if err != nil {
				return fmt.Errorf("find out whether %s was created: %w", t.subject(), err)
			}
			if deadline := sent.Sent.Add(s.patience()); e.Outcome == NotDone && began.Before(deadline) {
				left = max(left, deadline.Sub(began))
				continue
			}
			e.Op = t.n
			entries = append(entries, e)
		}
		if err := s.note(ctx, r, entries...); err != nil || left == 0 || !wait {
			return err
		}
		s.progressf("NetBox may still be working on an unanswered write; waiting up to %v", left.Round(time.Second))
		select {
		case <-time.After(min(pause, left)):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// evidence judges one lost write by its target and that target's changelog.
func (s *server) evidence(ctx context.Context, r *record, t *task, now *object, messages []string) (entry, error) {
	e := entry{Outcome: NotDone, Problem: "no answer came, and NetBox shows no trace of it"}
	switch {
	case t.Action == remove && now == nil:
		e = entry{Outcome: Done}
	case t.Action == update && (r.marked(t.n, messages) || now != nil && t.ignored(now) == ""):
		// Others may have edited it since, so their edits must not pass for ours.
		before := r.entries[t.n].Before
		e = entry{Outcome: Done, After: &object{t.ID, t.Label, before.Stamp, before.State.with(t.Set)}}
		if now != nil {
			e.Problem, e.After.Stamp = t.ignored(now), now.Stamp
		}
	case t.Action == create:
		made, err := s.created(ctx, r, t)
		if made == nil {
			return e, err
		}
		e = entry{Outcome: Done, After: made, Problem: t.ignored(made)}
		if t.Pool != nil {
			rival, err := s.rival(ctx, r, t, made.ID)
			if err != nil {
				return e, err
			} else if rival != "" {
				e.Problem = "it clashes with " + rival
			}
		}
		made.State = made.State.with(t.Set)
	}
	if e.After != nil {
		saved, _ := time.Parse(time.RFC3339, e.After.Stamp)
		e.Ended = saved.Add(s.patience())
	}
	return e, nil
}

// created returns the object that a lost create made, or nil.
func (s *server) created(ctx context.Context, r *record, t *task) (*object, error) {
	floor, q := r.entries[t.n].Floor, t.fields.query()
	q.Set("id__gt", fmt.Sprint(floor))
	rows, err := s.client.All(ctx, t.fields.table, q)
	if err != nil {
		return nil, err
	}
	var keys []key
	newer := map[int64]*object{}
	for _, row := range rows {
		if k := (key{t.Table, netbox.ID(row)}); k.ID > floor && r.latest[k] == nil {
			keys, newer[k.ID] = append(keys, k), t.fields.object(row)
		}
	}
	log, err := s.messages(ctx, t.fields.table, create, keys)
	if err != nil {
		return nil, err
	}
	// Without a message to go by, it is ours if it has our name and references.
	identity := state{}
	for name, v := range t.Set {
		if f, _ := t.fields.get(name); f.refers() || name == "vid" || slices.Contains(nameFields, name) {
			identity[name] = v
		}
	}
	var alike []*object
	for _, k := range keys {
		if r.marked(t.n, log[k.ID]) {
			return newer[k.ID], nil
		}
		if log[k.ID] == nil && t.fields.matches(identity, newer[k.ID].State) {
			alike = append(alike, newer[k.ID])
		}
	}
	switch len(alike) {
	case 0:
		return nil, nil
	case 1:
		return alike[0], nil
	}
	return nil, fmt.Errorf("#%d and #%d both look like it: delete the one that is not wanted in NetBox", alike[0].ID, alike[1].ID)
}

func (r *record) marked(n int, messages []string) bool {
	return slices.ContainsFunc(messages, func(m string) bool { return strings.Contains(m, r.mark(n)) })
}

// messages returns the changelog's messages for an action on each object. It has
// none where NetBox would not have kept ours, or the token may not read them.
func (s *server) messages(ctx context.Context, t *netbox.Table, action string, keys []key) (map[int64][]string, error) {
	changes, missing := s.cat.Table("object_changes")
	if missing != nil || !s.cat.AtLeast(4, 4) || t.Plugin() || t.App() == "users" {
		return nil, nil //nolint:nilerr // The objects are the only evidence then.
	}
	ids := make([]int64, len(keys))
	for i, k := range keys {
		ids[i] = k.ID
	}
	q := url.Values{"fields": {"id,changed_object_type,changed_object_id,message"}, "changed_object_type": {t.ObjectType}, "action": {action}}
	rows, err := s.where(ctx, changes, q, "changed_object_id", idTexts(ids))
	if netbox.Forbidden(err) {
		return nil, nil
	}
	log := map[int64][]string{}
	for _, row := range rows {
		if id := idOf(row["changed_object_id"]); row["changed_object_type"] == t.ObjectType {
			log[id] = append(log[id], fmt.Sprint(row["message"]))
		}
	}
	return log, err
}
