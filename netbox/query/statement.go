package query

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"github.com/ferrule/ferrule/netbox"
)

const maxStatementBytes = 1 << 20

// A statement is one call of [DB.Query], on a connection of its own.
type statement struct {
	Options
	text    string
	tokens  tokens
	limits  Limits
	base    string
	catalog *netbox.Catalog

	conn    *sqlite3.Conn
	stmt    *sqlite3.Stmt
	reads   map[string][]*netbox.Table // by column name
	refusal error                      // why the authorizer said no
}

var errOnlySelect = statementErrorf("only one SELECT statement can run: NetBox is read-only here")

func (st *statement) checkForm() error {
	end := slices.IndexFunc(st.tokens, func(t token) bool { return t.is(";") })
	switch {
	case len(st.text) > maxStatementBytes:
		return statementErrorf("the statement is over %d MiB", maxStatementBytes>>20)
	case strings.ContainsRune(st.text, 0):
		return statementErrorf("the statement holds a NUL byte: save it as UTF-8")
	case len(st.tokens) == 0:
		return statementErrorf("the statement is empty: try SELECT name FROM sites")
	case st.tokens[0].is("show", "describe", "desc"):
		return statementErrorf("only one SELECT statement can run: ask for the list of tables and their columns instead")
	case st.tokens[0].is("insert", "replace", "update", "delete", "create", "alter", "drop"):
		return errOnlySelect
	case !st.tokens[0].is("select", "with", "values"):
		first, _, _ := strings.Cut(st.text[st.tokens[0].pos:], " ")
		return statementErrorf("only one SELECT statement can run, and this one starts with %.20q", first)
	case end >= 0 && slices.ContainsFunc(st.tokens[end:], func(t token) bool { return !t.is(";") }):
		return errOnlySelect
	}
	return nil
}

// open connects to a database on which nothing but a SELECT can run.
func (st *statement) open(ctx context.Context, uri string) (err error) {
	if st.conn, err = sqlite3.OpenContext(sqlite3.WithMaxMemory(ctx, st.limits.Memory), uri); err != nil {
		return err
	}
	st.conn.Limit(sqlite3.LIMIT_ATTACHED, 0)
	st.conn.Limit(sqlite3.LIMIT_LENGTH, int(min(st.limits.Memory/4, math.MaxInt32)))
	st.reads = map[string][]*netbox.Table{}
	return errors.Join(
		st.conn.Exec("PRAGMA temp_store = memory; PRAGMA query_only = on; PRAGMA trusted_schema = off"),
		registerFunctions(st.conn),
		st.conn.SetAuthorizer(st.authorize),
	)
}

// close must be deferred: SQLite panics when it runs out of memory.
func (st *statement) close(err *error) {
	if p := recover(); p != nil {
		if !strings.Contains(fmt.Sprint(p), "out of memory") {
			panic(p)
		}
		*err = st.outOfMemory()
	}
	if st.conn != nil {
		defer func() { _ = recover() }() // after a panic the connection may not close cleanly
		_ = st.stmt.Close()
		_ = st.conn.Close()
	}
}

func (st *statement) outOfMemory() error {
	return statementErrorf("the statement needs more than %d MiB of memory: check its join conditions, or select less", st.limits.Memory>>20)
}

func (st *statement) authorize(action sqlite3.AuthorizerActionCode, table, column, _, _ string) sqlite3.AuthorizerReturnCode {
	switch action {
	case sqlite3.AUTH_SELECT, sqlite3.AUTH_FUNCTION, sqlite3.AUTH_RECURSIVE:
		return sqlite3.AUTH_OK
	case sqlite3.AUTH_READ:
		if name := strings.ToLower(table); strings.HasPrefix(name, "sqlite_") || strings.HasPrefix(name, "pragma_") || name == metaTable {
			st.refusal = statementErrorf("%s cannot be read: ask for the list of tables and their columns instead", table)
			return sqlite3.AUTH_DENY
		}
		column = strings.ToLower(column)
		if t := st.table(table); t != nil && !slices.Contains(st.reads[column], t) {
			st.reads[column] = append(st.reads[column], t)
		}
		return sqlite3.AUTH_OK
	}
	st.refusal = errOnlySelect
	return sqlite3.AUTH_DENY
}

// table returns the named table, or nil.
func (st *statement) table(name string) *netbox.Table {
	i := slices.IndexFunc(st.catalog.Tables, func(t *netbox.Table) bool { return strings.EqualFold(t.Name, name) })
	if i < 0 {
		return nil
	}
	return st.catalog.Tables[i]
}

// tables returns every table that the statement might name.
func (st *statement) tables() []*netbox.Table {
	named := map[string]bool{}
	for _, t := range st.tokens {
		named[strings.ToLower(t.text)] = true
	}
	return slices.DeleteFunc(slices.Clone(st.catalog.Tables), func(t *netbox.Table) bool { return !named[strings.ToLower(t.Name)] })
}

// prepare compiles text, in place of whatever was compiled before.
func (st *statement) prepare(text string) (err error) {
	_ = st.stmt.Close() // it repeats the error of the last pass
	if st.stmt, _, err = st.conn.Prepare(text); err != nil {
		return st.explain(err)
	}
	if st.stmt == nil || !st.stmt.ReadOnly() {
		return errOnlySelect
	}
	if n := st.stmt.BindCount(); n != len(st.Args) {
		return statementErrorf("the statement has %d parameters and %d values: write the values in it", n, len(st.Args))
	}
	for i, arg := range st.Args {
		if err := bind(st.stmt, i+1, arg); err != nil {
			return err
		}
	}
	return nil
}

func bind(stmt *sqlite3.Stmt, i int, v any) error {
	switch v := v.(type) {
	case nil:
		return stmt.BindNull(i)
	case bool:
		return stmt.BindBool(i, v)
	case int:
		return stmt.BindInt(i, v)
	case int64:
		return stmt.BindInt64(i, v)
	case float64:
		return stmt.BindFloat(i, v)
	case string:
		return stmt.BindText(i, v)
	}
	return fmt.Errorf("parameter %d: cannot use a %T", i, v)
}

func (st *statement) columnNames() []string {
	names := make([]string, st.stmt.ColumnCount())
	for i := range names {
		names[i] = st.stmt.ColumnName(i)
	}
	return names
}

// collect runs the statement once. It keeps no rows after discard turns true.
func (st *statement) collect(ctx context.Context, discard func() bool) ([][]any, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, st.limits.Compute,
		statementErrorf("the statement computed for more than %v: check its join conditions and that any recursion ends", st.limits.Compute))
	defer cancel()
	defer st.conn.SetInterrupt(st.conn.SetInterrupt(ctx))
	defer st.stmt.Reset() //nolint:errcheck // It repeats the error from Err.

	rows := [][]any{}
	var size int64
	for n := 1; st.stmt.Step(); n++ {
		if n > st.limits.Rows {
			return nil, statementErrorf("the result has more than %d rows: aggregate them, or add a condition or LIMIT", st.limits.Rows)
		}
		if discard() {
			continue
		}
		row := make([]any, st.stmt.ColumnCount())
		if err := st.stmt.Columns(row...); err != nil {
			return nil, st.explain(err)
		}
		for i, v := range row {
			switch v := v.(type) {
			case []byte:
				row[i] = fmt.Sprintf("%X", v)
				size += 2 * int64(len(v))
			case string:
				size += int64(len(v))
			case float64:
				if math.IsInf(v, 0) {
					row[i] = fmt.Sprint(v) // JSON has no infinity
				}
			}
		}
		if size += 24 * int64(len(row)); size > st.limits.Memory {
			return nil, st.outOfMemory()
		}
		rows = append(rows, row)
	}
	if err := st.stmt.Err(); err != nil {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		return nil, st.explain(err)
	}
	return rows, nil
}

// createTable returns the definition that live tables and snapshots share, and
// with it the way that their values compare.
func createTable(t *netbox.Table, idConstraint string) string {
	columns := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		columns[i] = sqlite3.QuoteIdentifier(c.Name) + " " + affinity(c)
	}
	columns[0] += idConstraint
	return "CREATE TABLE " + sqlite3.QuoteIdentifier(t.Name) + "(" + strings.Join(columns, ", ") + ")"
}

func affinity(c *netbox.Column) string {
	switch c.Kind {
	case netbox.KindInteger, netbox.KindBoolean, netbox.KindRef:
		return "INTEGER"
	case netbox.KindReal:
		return "REAL"
	}
	return "TEXT"
}
