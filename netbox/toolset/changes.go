package toolset

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/render"
	"github.com/ferrule/ferrule/netbox"
	"github.com/ferrule/ferrule/netbox/query"
	"github.com/ferrule/ferrule/netbox/rest"
)

// An entry is one row of the changelog.
type entry struct {
	id                                                        int64
	time, user, action, objectType, objectID, object, message string

	fields []fieldValues
	parent netbox.Object // the device or machine that the object is part of
}

// entryColumns are what [readEntry] expects, with the column for the message left open.
const entryColumns = "id, time, user_name, action, changed_object_type, changed_object_id, object_repr, %s, prechange_data, postchange_data"

func readEntry(cat *netbox.Catalog, row []any, refs references) *entry {
	text := func(column int) string { return render.Value(row[column]) }
	e := &entry{time: text(1), user: text(2), action: text(3), objectType: text(4), objectID: text(5), object: text(6), message: text(7)}
	e.id, _ = row[0].(int64)
	before, after := loggedFields(text(8)), loggedFields(text(9))
	e.fields = differences(before, after)
	t, err := cat.TableOf(e.objectType)
	if err != nil {
		return e // a type whose plugin has gone
	}
	for i := range e.fields {
		e.fields[i].refer(cat, t, refs)
	}
	for _, field := range []string{"device", "virtual_machine"} {
		id, ok := cmp.Or(after[field], before[field]).(json.Number)
		if c := t.Column(field + "_id"); ok && c != nil && !c.Nullable {
			parent, _ := cat.Table(c.Ref)
			e.parent = refs.add(parent, id)
		}
	}
	return e
}

// describeChanges turns rows of the changelog into their differences.
func describeChanges(ctx context.Context, db *query.DB, cat *netbox.Catalog, log *netbox.Table, rows [][]any) ([]ferrule.Change, error) {
	refs, entries := references{}, make([]*entry, len(rows))
	for i, row := range rows {
		entries[i] = readEntry(cat, row, refs)
	}
	if err := refs.name(ctx, db); err != nil {
		return nil, err
	}
	changes := make([]ferrule.Change, len(rows))
	for i, e := range entries {
		c := ferrule.Change{Action: e.action, Subject: fmt.Sprintf("%s %s #%s", e.objectType, e.object, e.objectID), Link: log.Link(db.URL(), e.id), Note: e.message}
		if e.parent != nil {
			c.Subject += " on " + reference(e.parent).String()
		}
		c.Subject += " by " + e.user + " at " + e.time
		for _, f := range e.fields {
			c.Fields = append(c.Fields, ferrule.FieldChange{Field: f.name, Old: loggedText(f.old), New: loggedText(f.new)})
		}
		if c.Fields == nil && c.Action == "update" {
			c.Note = strings.TrimSpace(c.Note + " [no difference can be shown; secrets never are]")
		}
		changes[i] = c
	}
	return changes, nil
}

// loggedFields reads one of the changelog's copies, with custom fields as cf_name.
func loggedFields(data string) netbox.Object {
	var o netbox.Object
	_ = decode([]byte(data), &o) // a create has no copy before, and a delete none after
	custom, _ := o["custom_fields"].(netbox.Object)
	for name, value := range custom {
		o["cf_"+name] = value
	}
	maps.DeleteFunc(o, func(name string, value any) bool {
		counter := strings.HasSuffix(name, "_count") && !strings.HasPrefix(name, "cf_")
		return rest.IsBlank(value) || counter || strings.HasPrefix(name, "_") || name == "custom_fields" || name == "created" || name == "last_updated"
	})
	return o
}

type fieldValues struct {
	name     string
	old, new any
}

func differences(before, after netbox.Object) (fields []fieldValues) {
	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if !reflect.DeepEqual(before[name], after[name]) {
			fields = append(fields, fieldValues{name, before[name], after[name]})
		}
	}
	return fields
}

// refer replaces the ids of related objects with objects that refs will name.
func (f *fieldValues) refer(cat *netbox.Catalog, t *netbox.Table, refs references) {
	c := cmp.Or(t.Column(f.name), t.Column(f.name+"_id"))
	if c == nil || c.Ref == "" {
		return
	}
	target, _ := cat.Table(c.Ref)
	var replace func(v any) any
	replace = func(v any) any {
		if id, ok := v.(json.Number); ok {
			return reference(refs.add(target, id))
		}
		items, _ := v.([]any)
		for i, item := range items {
			items[i] = replace(item)
		}
		return v
	}
	f.old, f.new = replace(f.old), replace(f.new)
}

// A reference is a related object, shown by its present name if it has one.
type reference netbox.Object

func (r reference) String() string {
	return strings.TrimSpace(render.Value(r["display"]) + " #" + render.Value(r["id"]))
}

func loggedText(v any) string { return render.Value(rest.Brief(v)) }

// changeLine gives the model one change. Only the person sees every field of an
// object that was created or deleted.
func changeLine(c ferrule.Change) string {
	const wholeObjectBytes = 300
	var fields []string
	for _, f := range c.Fields {
		if c.Action == "update" {
			fields = append(fields, f.Field+": "+cell(f.Old, maxCellBytes)+" → "+cell(f.New, maxCellBytes))
		} else {
			fields = append(fields, f.Field+": "+cmp.Or(f.New, f.Old))
		}
	}
	text := strings.Join(fields, "; ")
	if c.Action != "update" {
		text = cell(text, wholeObjectBytes)
	}
	line := c.Action + " " + cell(c.Subject, maxCellBytes) + "|" + text
	if c.Note != "" {
		line += "|" + cell(c.Note, maxCellBytes)
	}
	return line
}
