package change

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/ferrule/ferrule/netbox"
)

// send makes one request for tasks that share an action and table, and journals
// it before and after. A write with no certain answer stays [Unknown].
func (r *run) send(ctx context.Context, tasks []*task, live map[key]*object) error {
	first := tasks[0]
	req, err := r.request(tasks, live)
	if err != nil {
		return err
	}
	var floor int64
	if first.Action == create {
		if floor, err = r.floor(ctx, first.fields.table); err != nil {
			return err
		}
	}
	note := func(fill func(t *task) entry) error {
		entries := make([]entry, len(tasks))
		for i, t := range tasks {
			entries[i] = fill(t)
			entries[i].Op = t.n
		}
		return r.note(ctx, r.record, entries...)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err := note(func(t *task) entry {
		return entry{Outcome: Unknown, Sent: time.Now(), Floor: floor, Before: live[t.key]}
	}); err != nil {
		return err
	}

	ctx = context.WithoutCancel(ctx) // hanging up would not stop NetBox, only lose its answer
	resp, err := r.client.Do(ctx, req)
	if err != nil {
		var noted error
		answer, _ := errors.AsType[*netbox.Error](err)
		switch {
		case netbox.Refused(err):
			noted = note(func(*task) entry { return entry{Outcome: NotDone, Problem: refusal(answer)} })
		case answer != nil && answer.Fields()["exception"] != "":
			// NetBox itself failed, so the request is over and nothing need be waited for.
			noted = note(func(*task) entry { return entry{Outcome: Unknown, Floor: floor} })
		}
		return errors.Join(r.explain(ctx, tasks, err), noted)
	}

	written := map[int64]*object{}
	for _, item := range asList(resp.Body) {
		if o, ok := item.(netbox.Object); ok && netbox.ID(o) > 0 {
			written[netbox.ID(o)] = first.fields.object(o)
			if first.Action == create {
				written[first.ID] = written[netbox.ID(o)]
			}
		}
	}
	if made := written[first.ID]; first.Action == create && made == nil {
		return fmt.Errorf("create %s: NetBox's answer names no object", first.subject())
	} else if first.Pool != nil {
		if err := r.claim(ctx, first, made); err != nil {
			return err
		}
	}
	ended, _ := http.ParseTime(resp.Header.Get("Date")) // without one, undo is only stricter
	return note(func(t *task) entry {
		e := entry{Outcome: Done, After: written[t.ID], Ended: ended.Add(time.Second)}
		if e.After != nil {
			e.Problem = t.ignored(e.After)
		} else if t.Action == update {
			// Before 4.7, a bulk update skips what it cannot find and answers 200.
			e = entry{Outcome: NotDone, Problem: "NetBox skipped it: it is gone, or this token may not change it"}
		}
		return e
	})
}

func (r *run) request(tasks []*task, live map[key]*object) (*netbox.Request, error) {
	first := tasks[0]
	req := &netbox.Request{Method: methods[first.Action], Path: first.fields.table.Path, Header: http.Header{}}
	var bodies []netbox.Object
	var tags []string
	for _, t := range tasks {
		body, err := t.fields.body(t.Set)
		if err != nil {
			return nil, err
		}
		if r.cat.AtLeast(4, 4) {
			body["changelog_message"] = r.message(t.n)
		}
		if len(tasks) > 1 {
			body["id"] = t.ID
		}
		if now := live[t.key]; now != nil && netbox.ETag(now.Stamp) != "" {
			tags = append(tags, netbox.ETag(now.Stamp))
		}
		bodies = append(bodies, body)
	}
	if req.Body = bodies; len(tasks) == 1 {
		if req.Body = bodies[0]; first.Action != create {
			req.Path += fmt.Sprint(first.ID, "/")
		}
	}
	if tags != nil && r.cat.AtLeast(4, 6) {
		req.Header.Set("If-Match", strings.Join(tags, ", "))
	}
	return req, nil
}

// mark is the part of a changelog message that identifies one op.
func (r *record) mark(n int) string { return fmt.Sprintf("[ferrule %s/%d]", r.id, n+1) }

// message fits NetBox's 200 characters.
func (r *run) message(n int) string {
	return strings.TrimSpace(fmt.Sprintf("%.100s %s %.70s", r.Title, r.mark(n), r.Source))
}

// floor returns an id below that of anything created from now on.
func (r *run) floor(ctx context.Context, t *netbox.Table) (int64, error) {
	if _, ok := r.floors[t.Name]; !ok {
		page, err := r.client.Page(ctx, t.Path, url.Values{"fields": {"id"}, "ordering": {"-id"}, "limit": {"1"}})
		if err != nil {
			return 0, err
		}
		r.floors[t.Name] = 0
		for _, o := range page.Objects {
			r.floors[t.Name] = netbox.ID(o)
		}
	}
	return r.floors[t.Name], nil
}

func refusal(answer *netbox.Error) string {
	if answer == nil {
		return "NetBox could not be reached"
	}
	return fmt.Sprintf("NetBox refused its request (%d)", answer.Status)
}

// explain turns a failed request into what the person should know.
func (r *run) explain(ctx context.Context, tasks []*task, err error) error {
	what := tasks[0].Action + " " + tasks[0].subject()
	if len(tasks) > 1 {
		what += fmt.Sprintf(" and %d more", len(tasks)-1)
	}
	if netbox.Forbidden(err) {
		return fmt.Errorf("%s: NetBox denies it (403): the token is read-only, or its user lacks this permission", what)
	}
	if netbox.Refused(err) {
		// Someone may have got in between the check and the write.
		if _, changed := r.check(ctx, r.record, tasks); errors.Is(changed, ErrChanged) {
			return changed
		}
		if answer, ok := errors.AsType[*netbox.Error](err); ok && answer.Status == http.StatusPreconditionFailed {
			return changedError("the review", []string{what + ": it was saved again just before the write"})
		}
	}
	return fmt.Errorf("%s: %w", what, err)
}

// claim gives up a new allocation if someone made a rival one at the same
// moment, which NetBox often allows. Of two such writes the later to commit sees
// the other, so both may give way, but both cannot stay.
func (r *run) claim(ctx context.Context, t *task, made *object) error {
	rival, err := r.rival(ctx, r.record, t, made.ID)
	if rival == "" {
		return err
	}
	withdraw := &task{op: op{Action: remove, key: key{t.Table, made.ID}}, n: t.n, fields: t.fields}
	req, err := r.request([]*task{withdraw}, map[key]*object{withdraw.key: made})
	if err == nil {
		_, err = r.client.Do(ctx, req)
	}
	if err == nil {
		err = r.note(ctx, r.record, entry{Op: t.n, Outcome: NotDone, Problem: "it was created and withdrawn, in favour of " + rival})
	}
	return errors.Join(changedError("the review", []string{t.Label + " is no longer free: there is now " + rival}), err)
}
