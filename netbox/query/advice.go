package query

import (
	"errors"
	"slices"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"github.com/ferrule/ferrule/internal/suggest"
	"github.com/ferrule/ferrule/netbox"
)

// explain turns SQLite's error into one that says what to write instead.
func (st *statement) explain(err error) error {
	switch {
	case st.refusal != nil:
		return st.refusal
	case errors.Is(err, sqlite3.NOMEM), errors.Is(err, sqlite3.TOOBIG):
		return st.outOfMemory()
	case !errors.Is(err, sqlite3.ERROR) && !errors.Is(err, sqlite3.MISMATCH):
		return err
	}
	msg := strings.TrimPrefix(strings.TrimPrefix(err.Error(), "sqlite3: "), "SQL logic error: ")
	kind, name, _ := strings.Cut(msg, ": ")
	switch {
	case kind == "no such table":
		return st.unknownTable(name)
	case kind == "no such column" && strings.HasPrefix(name, `"`):
		name, _, _ = strings.Cut(name[1:], `"`)
		return statementErrorf("%v (text goes in single quotes)", st.unknownColumn(name))
	case kind == "no such column" && strings.ContainsAny(name, "‘’“”"):
		return statementErrorf("no column %s: text goes in straight single quotes", name)
	case kind == "no such column":
		return st.unknownColumn(name)
	case kind == "no such function" && strings.EqualFold(name, "now"):
		return statementErrorf("%s; write datetime('now')", msg)
	case kind == "no such function":
		return statementErrorf("%s; this is SQLite, with ip_within, masklen, host, family, ip_count and has", msg)
	case kind == "no such collation sequence":
		return statementErrorf("%s; there are ip, natsort and nocase", msg)
	case strings.Contains(msg, "may not be modified"):
		return errOnlySelect
	case strings.HasSuffix(msg, "syntax error"), kind == "unrecognized token":
		return statementErrorf("%s%s", msg, st.tokens.dialectHint())
	}
	return statementErrorf("%s", msg)
}

func (st *statement) unknownTable(name string) error {
	t, err := st.catalog.Table(name)
	if err != nil {
		return statementErrorf("%v", err)
	}
	return statementErrorf("no table %q; did you mean %q?", name, t.Name)
}

// checkSchemas refuses a table's name with a schema before it. SQLite finds a
// virtual table in any schema, and would take virtualization.interfaces for DCIM's.
func (st *statement) checkSchemas() error {
	declared := map[string]bool{"main": true}
	for i, t := range st.tokens {
		if !st.tokens.at(i-1).is(".") && !st.tokens.at(i+1).is(".") {
			declared[strings.ToLower(t.text)] = true
		}
	}
	for i, t := range st.tokens {
		if name := st.tokens.at(i + 2).text; t.isName() && !declared[t.text] && st.tokens.at(i+1).is(".") && st.table(name) != nil {
			return st.unknownTable(t.text + "." + name)
		}
	}
	return nil
}

const containmentAdvice = "to test whether an address or prefix lies in another, write ip_within(inner, outer)"

// dialectHint gives SQLite's spelling of what other databases write.
func (ts tokens) dialectHint() string {
	for i, t := range ts {
		switch next := ts.at(i + 1); {
		case t.is("ilike"):
			return "; write LIKE, which ignores case, for ILIKE"
		case t.is("<<", ">>", "inet", "cidr"):
			return "; " + containmentAdvice
		case t.is(":") && next.is(":") && !ts.at(i+2).is("inet", "cidr"):
			return "; write CAST(x AS type) for x::type"
		case t.is("~") && (next.kind == tokenString || next.is("*")):
			return "; write REGEXP for ~"
		case t.is("interval"):
			return "; write a time as datetime('now', '-7 days')"
		case t.is("top") && ts.at(i-1).is("select", "distinct"):
			return "; write LIMIT at the end for TOP"
		}
	}
	return ""
}

// aliased returns the tables that a qualifier such as "d" might stand for, or
// none if it might also stand for a subquery.
func (st *statement) aliased(alias string) []*netbox.Table {
	var tables []*netbox.Table
	for i, tok := range st.tokens {
		if !tok.is(")") && (!tok.isName() || !st.tokens.at(i-1).is("from", "join", ",")) {
			continue
		}
		next := st.tokens.at(i + 1)
		if next.is("as") {
			next = st.tokens.at(i + 2)
		}
		t := st.table(tok.text)
		switch {
		case alias != "" && alias != tok.text && alias != next.text, slices.Contains(tables, t):
		case t != nil && !st.tokens.namesCTE(tok.text):
			tables = append(tables, t)
		case alias != "" && !st.tokens.at(i+1).is("."):
			return nil
		}
	}
	return tables
}

func (st *statement) unknownColumn(qualified string) error {
	alias, name, ok := strings.Cut(strings.ToLower(qualified), ".")
	if !ok {
		alias, name = "", alias
	}
	tables := st.aliased(alias)
	var names, columns []string
	for _, t := range tables {
		if netbox.IsSecret(t.Path, strings.TrimPrefix(name, "cf_")) {
			return statementErrorf("no column %s: fields that hold secrets are left out", qualified)
		}
		if t.Column("custom_fields") != nil && strings.HasPrefix(name, "cf_") {
			return statementErrorf("no column %s: this token may not list custom fields, so write custom_fields ->> '%s'", qualified, name[3:])
		}
		for _, c := range t.Columns {
			if c.Ref != "" && (name == c.Field || name == c.Field+"_name" || name == c.Field+"_slug") {
				return statementErrorf("no column %s; %s has %s, so join %s on its id", qualified, t.Name, c.Name, c.Ref)
			}
			if c.Custom && name == c.Field {
				return statementErrorf("no column %s; did you mean %q?", qualified, c.Name)
			}
			columns = append(columns, c.Name)
		}
		names = append(names, t.Name)
	}
	switch hint := suggest.Hint(name, columns); {
	case len(tables) == 0:
		return statementErrorf("no column %s", qualified)
	case slices.Contains(columns, name):
		return statementErrorf("no column %s at that place: check the aliases", qualified)
	case len(tables) == 1:
		return statementErrorf("no column %s in %s (%s)%s", qualified, names[0], strings.Join(columns, ", "), hint)
	default:
		return statementErrorf("no column %s in %s%s", qualified, strings.Join(names, " or "), hint)
	}
}

// namesCTE reports whether a common table expression might hide a table.
func (ts tokens) namesCTE(name string) bool {
	for i, t := range ts {
		if t.text == name && (ts.at(i+1).is("(") || ts.at(i+1).is("as") && ts.at(i+2).is("(", "not", "materialized")) {
			return true
		}
	}
	return false
}

// defines reports whether the statement might give name a meaning of its own.
func (ts tokens) defines(name string) bool {
	for i, t := range ts {
		before := ts.at(i - 1)
		if t.isName() && t.text == name && (before.is("as", "end", ")") || before.kind == tokenString || ts.at(i-2).is(".") && ts.at(i+1).is(",", "from")) {
			return true
		}
		// A common table expression's own column names: x(a, b) AS (
		if t.is(")") && ts.at(i+1).is("as") && ts.at(i+2).is("(") {
			for j := i - 1; j >= 0 && !ts[j].is("("); j-- {
				if ts[j].text == name {
					return true
				}
			}
		}
	}
	return false
}
