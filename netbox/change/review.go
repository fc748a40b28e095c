package change

import (
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/render"
	"github.com/ferrule/ferrule/netbox"
)

// A Plan is a frozen change that waits for approval.
type Plan struct {
	// ID names the set in the journal and in NetBox's changelog.
	ID string
	// Review is all that [Plan.Apply] would do. Its Diff is empty if that is nothing.
	Review *ferrule.Display

	server  *server
	record  *record
	undoes  *record // as it was read when the plan was made
	applied atomic.Bool
}

// newPlan returns a plan for the ops of r that are not done.
func (s *server) newPlan(r *record, note string) *Plan {
	review := &ferrule.Display{Title: r.Title, Diff: []ferrule.Change{}}
	counts, dependents := map[string]int{}, 0
	for _, n := range r.having(NotDone) {
		if o := r.Ops[n]; o.Action != find {
			review.Diff = append(review.Diff, s.review(o))
			counts[o.Action]++
			dependents += len(o.Fallout.with(taken))
		}
	}
	var totals []string
	for _, action := range []string{create, update, remove} {
		if counts[action] > 0 {
			totals = append(totals, fmt.Sprintf("%d to %s", counts[action], action))
		}
	}
	summary := strings.Join(totals, ", ")
	if dependents > 0 {
		summary += ", which takes " + render.Count(dependents, "more object") + " with it,"
	}
	if summary += " in " + r.URL + "."; totals == nil {
		summary = "Nothing to change."
	}
	if counts[remove] > 0 {
		summary += " A delete cannot be undone."
	}
	review.Note = strings.TrimSpace(summary + " " + note)
	return &Plan{ID: r.id, Review: review, server: s, record: r}
}

func (s *server) review(o *op) ferrule.Change {
	change := ferrule.Change{Action: o.Action, Subject: o.subject(), Link: link(s.cat, s.client.URL(), o.key)}
	fs, _ := s.fields(o.Table) // planning and checking have both found it
	var before state
	if o.Before != nil {
		before = o.Before.State
	}
	for _, f := range fs.list {
		v, ok := o.Set[f.Name]
		// The same id under another type is another object.
		moved := f.generic != "" && before[f.generic+"_type"].Data != o.Set[f.generic+"_type"].Data
		if ok && (before == nil || moved || !f.same(before[f.Name].Data, v.Data)) {
			change.Fields = append(change.Fields, ferrule.FieldChange{Field: f.Name, Old: before[f.Name].String(), New: v.String()})
		}
	}
	var notes []string
	add := func(prefix, text string) {
		if text != "" {
			notes = append(notes, prefix+text+".")
		}
	}
	if o.Pool != nil {
		add("The first that is free in ", o.Pool.Label)
	}
	if f := o.Fallout; f != nil {
		add("", "This cannot be undone")
		add("It also deletes ", f.summary(taken))
		add("It clears ", f.summary(cleared))
		add("It may delete, or be refused because of, ", f.summary(unsure))
		add("It may also delete what this token cannot see in ", strings.Join(f.Unchecked, ", "))
	}
	add("", o.note)
	change.Note = strings.Join(notes, " ")
	return change
}

func (o *op) subject() string {
	if o.Action == create {
		return o.Table + " " + o.Label
	}
	return o.Table + " " + mention(o.Label, o.ID)
}

func link(cat *netbox.Catalog, base string, k key) string {
	if cat == nil || k.ID <= 0 {
		return ""
	}
	t, err := cat.Table(k.Table)
	if err != nil {
		return ""
	}
	return t.Link(base, k.ID)
}
