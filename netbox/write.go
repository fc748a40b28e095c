package netbox

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"
)

// ETag returns the entity tag of an object with the given last_updated, as
// NetBox 4.6 and later would send it, or "" if that is not a time. A list has no
// tags of its own, so this is what lets one If-Match header guard a bulk write.
func ETag(lastUpdated string) string {
	t, err := time.Parse(time.RFC3339, lastUpdated)
	if err != nil {
		return ""
	}
	layout := "2006-01-02T15:04:05.000000-07:00" // Python's isoformat
	if t.Nanosecond() == 0 {
		layout = "2006-01-02T15:04:05-07:00"
	}
	return `W/"` + t.UTC().Format(layout) + `"`
}

// Refused reports whether the error from a write proves that it changed nothing.
// After any other error the write may have happened, or may yet.
func Refused(err error) bool {
	if e, ok := errors.AsType[*Error](err); ok {
		// Without NetBox's own explanation, a proxy may be giving up on it.
		return e.Status/100 == 4 && (e.Body != nil || e.Status != http.StatusRequestTimeout && e.Status < 460)
	}
	op, ok := errors.AsType[*net.OpError](err)
	return ok && op.Op == "dial"
}

// ContainsSecret reports whether a JSON value has a secret field at any depth.
func ContainsSecret(path string, v any) bool {
	switch v := v.(type) {
	case Object:
		for field, value := range v {
			if IsSecret(path, field) || ContainsSecret(path, value) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(v, func(item any) bool { return ContainsSecret(path, item) })
	}
	return false
}

// HidesSecret reports whether reads leave a secret out of one JSON field of an
// object. Writing that field would destroy what nobody was shown.
func (c *Client) HidesSecret(ctx context.Context, t *Table, id int64, column *Column) (bool, error) {
	path := t.Path + strconv.FormatInt(id, 10) + "/"
	_, body, err := c.send(ctx, &Request{Path: path, Query: url.Values{"fields": {column.APIField()}}})
	if err != nil {
		return false, err
	}
	var o Object
	if json.NewDecoder(bytes.NewReader(body)).Decode(&o) != nil {
		return false, c.notJSON(path)
	}
	if column.Custom {
		o, _ = o["custom_fields"].(Object)
	}
	return ContainsSecret(t.Path, o[column.Field]), nil
}
