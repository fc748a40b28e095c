package diff

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/render"
	"github.com/ferrule/ferrule/netbox"
	"github.com/ferrule/ferrule/netbox/internal/lookup"
	"github.com/ferrule/ferrule/netbox/query"
)

// Summary counts the changes, dates the two sides, and names what was not compared.
func (r *Result) Summary() string {
	actions := map[string]int{}
	for _, c := range r.Changes {
		actions[c.Action]++
	}
	text := fmt.Sprintf("%d created, %d updated and %d deleted in %s, from %s to %s.",
		actions["create"], actions["update"], actions["delete"], render.Count(len(r.Compared), "table"), when(r.before), when(r.after))
	if old, now := r.before.Snapshot(), r.after.Snapshot(); old != nil && now != nil && old.Taken.After(now.Taken) {
		text += " The first snapshot is the later one, so each change is shown undone."
	}
	if old, now := reader(r.before), reader(r.after); old != now && old != "" && now != "" && actions["create"]+actions["delete"] > 0 {
		text += " Different tokens read the two sides, so an object that only one may see looks created or deleted."
	}
	if len(r.Skipped) > 0 {
		const listed = 20
		text += " Not compared, since a side lacks them or may not read them: " + strings.Join(r.Skipped[:min(len(r.Skipped), listed)], ", ")
		if more := len(r.Skipped) - listed; more > 0 {
			text += fmt.Sprintf(" and %d more", more)
		}
		text += "."
	}
	return text
}

func reader(db *query.DB) string {
	if s := db.Snapshot(); s != nil {
		return s.Reader
	}
	return db.Client().Fingerprint()
}

func when(db *query.DB) string {
	if s := db.Snapshot(); s != nil {
		return s.Taken.UTC().Format("2006-01-02 15:04 MST")
	}
	return "now"
}

// Display returns the changes for a person, in the order of [Result.Changes].
// It reads both sides again, to put names to ids.
func (r *Result) Display(ctx context.Context) (*ferrule.Display, error) {
	old, now := &namer{db: r.before}, &namer{db: r.after}
	r.describe(old, now) // to learn which names it needs
	if err := old.read(ctx); err != nil {
		return nil, err
	}
	if err := now.read(ctx); err != nil {
		return nil, err
	}
	return &ferrule.Display{Diff: r.describe(old, now), Note: r.Summary()}, nil
}

func (r *Result) describe(old, now *namer) []ferrule.Change {
	changes := make([]ferrule.Change, len(r.Changes))
	for i, c := range r.Changes {
		side, link := now, c.Table.Link(r.after.URL(), c.ID)
		if c.Action == "delete" {
			side, link = old, ""
		}
		changes[i] = ferrule.Change{Action: c.Action, Subject: cmp.Or(c.Table.ObjectType, c.Table.Name) + " " + side.name(c.Table.Name, c.ID), Link: link}
		for _, f := range c.Fields {
			name := f.Column.Name
			if f.Column.Kind == netbox.KindRef {
				name = strings.TrimSuffix(name, "_id")
			}
			changes[i].Fields = append(changes[i].Fields, ferrule.FieldChange{Field: name, Old: old.text(f.Column, f.Old), New: now.text(f.Column, f.New)})
		}
	}
	return changes
}

// A namer names the objects of one side. Until read is called it only notes them.
type namer struct {
	db     *query.DB
	wanted map[string][]int64
	names  map[string]map[int64]string
}

func (n *namer) name(table string, id int64) string {
	if n.wanted == nil {
		n.wanted = map[string][]int64{}
	}
	if n.names == nil {
		n.wanted[table] = append(n.wanted[table], id)
	}
	name, mark := n.names[table][id], fmt.Sprint("#", id)
	return strings.TrimSpace(strings.TrimSuffix(name, mark) + " " + mark)
}

func (n *namer) text(c *netbox.Column, value any) string {
	id, isNumber := value.(int64)
	switch {
	case isNumber && c.Kind == netbox.KindRef:
		return n.name(c.Ref, id)
	case isNumber && c.Kind == netbox.KindBoolean:
		return fmt.Sprint(id != 0)
	}
	return render.Value(value)
}

func (n *namer) read(ctx context.Context) error {
	cat, err := n.db.Catalog(ctx)
	if err != nil {
		return err
	}
	n.names = map[string]map[int64]string{}
	for table, ids := range n.wanted {
		if t, _ := cat.Table(table); t != nil {
			if n.names[table], err = lookup.Names(ctx, n.db, t, ids); err != nil {
				return err
			}
		}
	}
	return nil
}
