package netbox

import (
	"encoding/json"
	"strconv"
	"strings"
	"time"
)

// TimeFormat is how times appear in columns. It is SQLite's own format, so that
// they compare correctly with datetime('now', '-1 day').
const TimeFormat = time.DateTime

// APIField returns the name that selects c in a "fields" parameter.
func (c *Column) APIField() string {
	if c.Custom {
		return "custom_fields"
	}
	return c.Field
}

// Value returns c's value in o: nil, an int64, a float64 or a string.
func (c *Column) Value(o Object) any {
	if c.Custom {
		o, _ = o["custom_fields"].(Object)
	}
	v := o[c.Field]
	switch {
	case v == nil, v == "" && c.Choices != nil && !c.Custom:
		return nil
	case c.Kind == KindList, c.Name == "custom_fields":
		return jsonText(c.keys(v))
	case c.Kind == KindJSON:
		return jsonText(v)
	}
	switch v := c.key(v).(type) {
	case nil:
		return nil
	case bool:
		if v {
			return c.scalar("1")
		}
		return c.scalar("0")
	case json.Number:
		return c.scalar(v.String())
	case string:
		return c.scalar(v)
	default:
		return jsonText(v)
	}
}

// keys applies key to each item of a list, or to each custom field.
func (c *Column) keys(v any) any {
	switch v := v.(type) {
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = c.key(item)
		}
		return items
	case Object:
		fields := make(Object, len(v))
		for name, value := range v {
			// Without their definitions, only its shape tells a choice or
			// reference from a field that holds JSON.
			if o, ok := value.(Object); !ok {
				value = c.keys(value)
			} else if o["label"] != nil || o["display"] != nil {
				value = c.key(o)
			}
			fields[name] = value
		}
		return fields
	}
	return v
}

// key reduces a nested object to what stands for it.
func (c *Column) key(v any) any {
	o, ok := v.(Object)
	if !ok {
		return v
	}
	if slug, ok := o["slug"]; ok && c.Name == "tags" {
		return slug
	}
	if id, ok := o["id"]; ok {
		return id
	}
	if value, ok := o["value"]; ok {
		return value
	}
	if id, ok := o["object_id"]; ok {
		return Object{"object_type": o["object_type"], "object_id": id}
	}
	return o
}

// scalar gives s the column's type. Schemas are not always right, so a value
// that does not fit stays text, as it would in SQLite.
func (c *Column) scalar(s string) any {
	switch c.Kind {
	case KindInteger, KindRef, KindBoolean:
		if n, err := strconv.ParseInt(s, 10, 64); err == nil {
			return n
		}
		fallthrough
	case KindReal:
		if f, err := strconv.ParseFloat(s, 64); err == nil {
			return f
		}
	case KindTime:
		if t, err := time.Parse(time.RFC3339, s); err == nil {
			return t.UTC().Format(TimeFormat)
		}
	}
	return s
}

func jsonText(v any) any {
	var b strings.Builder
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	if enc.Encode(v) != nil {
		return nil // v came from JSON, so this cannot happen
	}
	return strings.TrimSuffix(b.String(), "\n")
}
