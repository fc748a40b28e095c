// Package lookup reads typed rows and named objects through the query engine,
// so that its callers work alike on live NetBox and on a snapshot.
package lookup

import (
	"context"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/ferrule/ferrule/netbox"
	"github.com/ferrule/ferrule/netbox/query"
)

// Rows runs a SELECT and fills the first fields of a struct from each row, in
// order. NULL leaves a field zero, and a list is decoded from its JSON.
func Rows[T any](ctx context.Context, db *query.DB, sql string, args ...any) ([]*T, error) {
	result, err := db.Query(ctx, sql, &query.Options{Args: args})
	if err != nil {
		return nil, err
	}
	rows := make([]*T, len(result.Rows))
	for i, row := range result.Rows {
		rows[i] = new(T)
		for c, value := range row {
			if err := set(reflect.ValueOf(rows[i]).Elem().Field(c), value); err != nil {
				return nil, fmt.Errorf("read %s: %w", result.Columns[c], err)
			}
		}
	}
	return rows, nil
}

func set(field reflect.Value, value any) error {
	text, isText := value.(string)
	switch {
	case value == nil:
	case field.Kind() == reflect.String:
		field.SetString(fmt.Sprint(value))
	case field.Kind() == reflect.Bool:
		field.SetBool(value != int64(0))
	case !isText && (field.CanInt() || field.CanFloat()):
		field.Set(reflect.ValueOf(value).Convert(field.Type()))
	default:
		if u, ok := field.Addr().Interface().(encoding.TextUnmarshaler); ok {
			return u.UnmarshalText([]byte(text))
		}
		return json.Unmarshal([]byte(text), field.Addr().Interface())
	}
	return nil
}

// List returns ids as the right side of an IN.
func List(ids []int64) string {
	list := []byte{'('}
	for i, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		if i > 0 {
			list = append(list, ',')
		}
		list = strconv.AppendInt(list, id, 10)
	}
	return string(append(list, ')'))
}

// Optional returns column if this NetBox's table has it, and otherwise fallback.
func Optional(cat *netbox.Catalog, table, column, fallback string) string {
	if t, err := cat.Table(table); err == nil && t.Column(column) != nil {
		return column
	}
	return fallback
}

// Unavailable reports whether err says that a table is hidden from the token,
// or absent from the server or the snapshot.
func Unavailable(err error) bool {
	_, absent := errors.AsType[*query.StatementError](err)
	return absent || netbox.Forbidden(err)
}

// Names returns what people call some objects of t: a port's name follows its
// device's. It leaves out an object that is gone or may not be read.
func Names(ctx context.Context, db *query.DB, t *netbox.Table, ids []int64) (map[int64]string, error) {
	label := "display"
	if t.Name == "devices" { // whose display adds the asset tag
		label = "coalesce(name, display)"
	} else if t.Column("device_id") != nil && t.Column("label") != nil {
		label = "coalesce((SELECT name || ' ' FROM devices WHERE id = t.device_id), '') || display"
	}
	names := map[int64]string{}
	for chunk := range slices.Chunk(ids, 20_000) {
		rows, err := Rows[Object](ctx, db, fmt.Sprintf("SELECT id, %s FROM %q t WHERE id IN %s", label, t.Name, List(chunk)))
		if err != nil && !Unavailable(err) {
			return nil, err
		}
		for _, o := range rows {
			names[o.ID] = o.Name
		}
	}
	return names, nil
}

// ID reads "#12", which stands for an object wherever a name does.
func ID(name string) (int64, bool) {
	digits, marked := strings.CutPrefix(strings.TrimSpace(name), "#")
	id, err := strconv.ParseInt(digits, 10, 64)
	return id, marked && err == nil
}
