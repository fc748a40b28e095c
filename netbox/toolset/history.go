package toolset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/render"
	"github.com/ferrule/ferrule/internal/suggest"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/netbox"
	"github.com/ferrule/ferrule/netbox/query"
	"github.com/ferrule/ferrule/netbox/rest"
)

const changesTable = "object_changes"

type historyInput struct {
	Name   string `json:"name,omitempty" jsonschema:"Part of the object's name"`
	Device string `json:"device,omitempty" jsonschema:"A device's name, for it and its ports"`
	Type   string `json:"type,omitempty" jsonschema:"Its table"`
	ID     int64  `json:"id,omitempty"`
	Field  string `json:"field,omitempty"`
	User   string `json:"user,omitempty"`
	Action string `json:"action,omitempty" jsonschema:"create, update or delete"`
	Since  string `json:"since,omitempty" jsonschema:"A UTC date or time, or an age such as 24h or 7d"`
	Until  string `json:"until,omitempty"`
	Limit  int    `json:"limit,omitempty"`
	Offset int    `json:"offset,omitempty"`
}

func (s *Toolset) historyTool() *ferrule.Tool {
	tool := ferrule.NewTool("netbox_history", "Who changed what and when, as each field's old and new value, newest first.", s.history)
	tool.ReadOnly = true
	return tool
}

func (s *Toolset) history(ctx context.Context, in historyInput) (ferrule.Output, error) {
	db, cat, err := s.open(ctx)
	if err != nil {
		return ferrule.Output{}, err
	}
	log, err := cat.Table(changesTable)
	if err != nil {
		return ferrule.Output{}, err
	}
	where, args, err := in.conditions(cat, time.Now())
	if err != nil {
		return ferrule.Output{}, err
	}
	if in.Device != "" {
		test, err := onDevice(ctx, db, log, strings.TrimSpace(in.Device))
		if err != nil {
			return ferrule.Output{}, err
		}
		where += " AND " + test
	}
	message := "''"
	if log.Column("message") != nil {
		message = "message"
	}
	limit, offset := min(max(cmp.Or(in.Limit, previewRows), 1), rest.MaxLimit), max(in.Offset, 0)
	total := "NULL"
	if in.Field != "" {
		total = "count(*) OVER ()" // every row has to be read anyway
	}
	result, err := db.Query(ctx, fmt.Sprintf("SELECT "+entryColumns+", %s FROM object_changes WHERE %s ORDER BY time DESC LIMIT %d OFFSET %d",
		message, total, where, limit, offset), &query.Options{Args: args})
	if err != nil {
		return ferrule.Output{}, err
	}

	count := int64(offset + len(result.Rows))
	switch shown := len(result.Rows); {
	case shown > 0 && in.Field != "":
		count, _ = result.Rows[0][10].(int64)
	case shown == limit, shown == 0 && offset > 0:
		counted, err := db.Query(ctx, "SELECT count(*) FROM object_changes WHERE "+where, &query.Options{Args: args})
		if err != nil {
			return ferrule.Output{}, err
		}
		count, _ = counted.Rows[0][0].(int64)
	}
	changes, err := describeChanges(ctx, db, cat, log, result.Rows)
	if err != nil {
		return ferrule.Output{}, err
	}
	d := &ferrule.Display{Diff: changes, Note: dated(historyStatus(offset, len(changes), int(count)), db)}
	lines := []string{d.Note}
	for _, change := range changes {
		lines = append(lines, changeLine(change))
	}
	return ferrule.Output{Blocks: []llm.Block{llm.Text(strings.Join(lines, "\n"))}, Display: d}, nil
}

func historyStatus(offset, shown, total int) string {
	switch end := offset + shown; {
	case total == 0:
		return "○ No logged change matches. NetBox drops old entries, and does not log every indirect change."
	case shown == total:
		return "✓ " + render.Count(total, "change") + ". Times are UTC."
	case shown == 0:
		return fmt.Sprintf("○ Offset %d is past the end of %s.", offset, render.Count(total, "change"))
	case end < total:
		return fmt.Sprintf("✓ Changes %d to %d of %d. Times are UTC. Continue from offset %d, or add a filter.", offset+1, end, total, end)
	default:
		return fmt.Sprintf("✓ Changes %d to %d of %d, the last. Times are UTC.", offset+1, end, total)
	}
}

// conditions returns the WHERE clause that selects the changes, and its values.
func (in historyInput) conditions(cat *netbox.Catalog, now time.Time) (where string, args []any, err error) {
	tests := []string{"1"}
	add := func(test string, values ...any) { tests, args = append(tests, test), append(args, values...) }
	tables := cat.Tables
	if in.Type != "" {
		objectType, err := rest.ObjectType(cat, in.Type)
		if err != nil {
			return "", nil, fmt.Errorf("type %w", err)
		}
		add("changed_object_type = ?", objectType)
		if t, err := cat.TableOf(objectType); err == nil {
			tables = []*netbox.Table{t}
		}
	}
	if in.ID != 0 {
		if in.Type == "" {
			return "", nil, errors.New("an id needs a type, such as devices")
		}
		add("changed_object_id = ?", in.ID)
	}
	if name := strings.TrimSpace(in.Name); name != "" {
		add("object_repr LIKE ?", "%"+name+"%") // which NetBox can answer
		if strings.ContainsAny(name, "%_") {
			add("instr(lower(object_repr), lower(?))", name)
		}
	}
	if user := strings.TrimSpace(in.User); user != "" {
		add("user_name = ? COLLATE NOCASE", user)
	}
	if in.Action != "" {
		action := strings.TrimSuffix(strings.ToLower(in.Action), "d")
		if !slices.Contains([]string{"create", "update", "delete"}, action) {
			return "", nil, fmt.Errorf("action is create, update or delete, not %q", in.Action)
		}
		add("action = ?", action)
	}
	if in.Field != "" {
		path, err := loggedPath(tables, in.Field)
		if err != nil {
			return "", nil, err
		}
		add("nullif(prechange_data ->> ?, '') IS NOT nullif(postchange_data ->> ?, '')", path, path)
	}
	if in.Since != "" {
		since, _, err := parseMoment(in.Since, now)
		if err != nil {
			return "", nil, fmt.Errorf("since: %w", err)
		}
		add("time >= ?", since.UTC().Format(netbox.TimeFormat))
	}
	if in.Until != "" {
		until, length, err := parseMoment(in.Until, now)
		if err != nil {
			return "", nil, fmt.Errorf("until: %w", err)
		}
		add("time < ?", until.Add(length).UTC().Format(netbox.TimeFormat))
	}
	return strings.Join(tests, " AND "), args, nil
}

// onDevice returns the condition for changes to a device and to its components.
func onDevice(ctx context.Context, db *query.DB, log *netbox.Table, name string) (string, error) {
	devices, err := db.Query(ctx, "SELECT id FROM devices WHERE name = ? COLLATE NOCASE", &query.Options{Args: []any{name}})
	if err != nil {
		return "", err
	}
	if len(devices.Rows) == 0 {
		return "", fmt.Errorf("no device is named %q now: for part of a name, or a deleted device, use name", name)
	}
	var deviceIDs, changeIDs []string
	for _, row := range devices.Rows {
		deviceIDs = append(deviceIDs, render.Value(row[0]))
	}
	if db.Client() == nil || !log.HasFilter("related_object_id") {
		return fmt.Sprintf(`(changed_object_type = 'dcim.device' AND changed_object_id IN (%[1]s) OR changed_object_type LIKE 'dcim.%%'
			AND (prechange_data ->> 'device' IN (%[1]s) OR postchange_data ->> 'device' IN (%[1]s)))`, strings.Join(deviceIDs, ",")), nil
	}
	// NetBox can filter on the related object, though it does not show it.
	for _, role := range []string{"changed", "related"} {
		changes, err := db.Client().All(ctx, log, url.Values{role + "_object_type": {"dcim.device"}, role + "_object_id": deviceIDs, "fields": {"id"}})
		if err != nil {
			return "", err
		}
		for _, change := range changes {
			changeIDs = append(changeIDs, strconv.FormatInt(netbox.ID(change), 10))
		}
	}
	return "id IN (" + strings.Join(changeIDs, ",") + ")", nil
}

// loggedPath returns the JSON path of a field in the changelog's copies.
func loggedPath(tables []*netbox.Table, field string) (string, error) {
	var names []string
	for _, t := range tables {
		for _, c := range t.Columns {
			switch {
			case c.Name != field && c.Field != field:
				names = append(names, c.Name)
			case c.Custom:
				return "$.custom_fields." + c.Field, nil
			default:
				return "$." + c.Field, nil
			}
		}
	}
	if netbox.IsSecret("", field) {
		return "", fmt.Errorf("the field %s may hold secrets, so its changes cannot be read", field)
	}
	return "", fmt.Errorf("no field %q%s", field, suggest.Hint(field, names))
}

// parseMoment reads a date, a time or an age, and says how long that lasts.
func parseMoment(text string, now time.Time) (time.Time, time.Duration, error) {
	const day = 24 * time.Hour
	text = strings.TrimSpace(text)
	if t, err := time.Parse(time.DateOnly, text); err == nil {
		return t, day, nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if t, err := time.Parse(layout, strings.Replace(text, " ", "T", 1)); err == nil {
			return t, time.Second, nil
		}
	}
	for suffix, unit := range map[string]time.Duration{"m": time.Minute, "h": time.Hour, "d": day, "w": 7 * day} {
		if number, ok := strings.CutSuffix(text, suffix); ok {
			if n, err := strconv.ParseInt(number, 10, 14); err == nil && n >= 0 {
				return now.Add(-time.Duration(n) * unit), 0, nil
			}
		}
	}
	return now, 0, fmt.Errorf("%q is not a date such as 2026-01-31, a time such as 2026-01-31T09:00:00Z, or an age such as 24h or 7d", text)
}
