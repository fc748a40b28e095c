package query

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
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
		if _, err := st.catalog.Table(name); err != nil {
			return statementErrorf("%v", err)
		}
		t, _ := st.catalog.Table(name)
		return statementErrorf("no table %q; did you mean %q?", name, t.Name)
	case kind == "no such column" && strings.HasPrefix(name, `"`):
		name, _, _ = strings.Cut(name[1:], `"`)
		return statementErrorf("%v (text goes in single quotes)", st.unknownColumn(name))
	case kind == "no such column":
		return st.unknownColumn(name)
	case kind == "no such function":
		return statementErrorf("%s; this is SQLite, with ip_within, masklen, host, family, ip_count and has", msg)
	case kind == "no such collation sequence":
		return statementErrorf("%s; there are ip, natsort and nocase", msg)
	case strings.Contains(msg, "may not be modified"):
		return errOnlySelect
	case strings.HasSuffix(msg, "syntax error") && st.tokens.has("ilike"):
		return statementErrorf("%s; write LIKE, which ignores case, for ILIKE", msg)
	}
	return statementErrorf("%s", msg)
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

// checkLiterals refuses a comparison with text that no row could hold, since it
// would give an empty or complete table that looks like an answer. offered is
// asked about a value that is not among a column's known choices.
func (st *statement) checkLiterals(offered func(*netbox.Table, *netbox.Column, string) bool) error {
	for i, tok := range st.tokens {
		if !tok.isName() || st.reads[tok.text] == nil {
			continue
		}
		literals, equality := st.tokens.comparedWith(i)
		if len(literals) == 0 {
			continue
		}
		tables := st.reads[tok.text]
		if st.tokens.at(i - 1).is(".") {
			tables = st.aliased(st.tokens.at(i - 2).text)
		} else if st.tokens.defines(tok.text) {
			continue
		}
		for _, literal := range literals {
			// With several candidates, the value must be wrong for each.
			var advice string
			for _, t := range tables {
				c := t.Column(tok.text)
				if c == nil {
					continue
				}
				advice = st.impossible(c, literal, equality)
				if advice == "" || (c.Choices != nil && offered(t, c, literal)) {
					advice = ""
					break
				}
				advice = fmt.Sprintf("%s.%s cannot be '%s': %s", t.Name, c.Name, literal, advice)
			}
			if advice != "" {
				return statementErrorf("%s", advice)
			}
		}
	}
	return nil
}

// nullHint notices a test for NULL on text that NetBox leaves empty instead.
func (st *statement) nullHint() string {
	if st.tokens.has("left", "right", "full") || slices.ContainsFunc(st.tokens, func(t token) bool { return t.kind == tokenString && t.text == "" }) {
		return ""
	}
	for i, tok := range st.tokens {
		if !st.tokens.at(i+1).is("is") || !st.tokens.at(i+2).is("null") && !st.tokens.at(i+3).is("null") || len(st.reads[tok.text]) != 1 {
			continue
		}
		t := st.reads[tok.text][0]
		if c := t.Column(tok.text); c != nil && c.Kind == netbox.KindText && !c.Nullable && c.Choices == nil && !isObjectType(c) {
			return fmt.Sprintf("%s.%s is never NULL: when unset it is ''.", t.Name, c.Name)
		}
	}
	return ""
}

// impossible says what is wrong with comparing c to a literal, or returns "".
func (st *statement) impossible(c *netbox.Column, literal string, equality bool) string {
	_, notNumber := strconv.ParseFloat(literal, 64)
	switch {
	case literal == "":
	case c.Kind == netbox.KindTime && len(literal) > 10 && (literal[10] == 'T' || strings.HasSuffix(literal, "Z")):
		return "times are UTC, written '" + netbox.TimeFormat + "'"
	case !equality:
	case c.Kind == netbox.KindTime && len(literal) == len("2006-01-02"):
		return "it has a time of day, so compare date(" + c.Name + ")"
	case c.Kind == netbox.KindList && !strings.HasPrefix(literal, "["):
		return fmt.Sprintf("it is a JSON array, so write has(%s, '%s')", c.Name, literal)
	case c.Kind == netbox.KindBoolean && notNumber != nil:
		return "it is 0 or 1"
	case c.Kind == netbox.KindRef && notNumber != nil:
		return "it is an id, so join the table that it refers to"
	case c.Choices != nil && c.Kind != netbox.KindList && !slices.Contains(c.Choices, literal):
		advice := "it has " + strconv.Itoa(len(c.Choices)) + " choices"
		if len(c.Choices) <= 20 {
			advice = "it is one of " + strings.Join(c.Choices, ", ")
		}
		return advice + suggest.Hint(literal, c.Choices)
	case c.Name == "address" || c.Name == "prefix":
		if _, err := netip.ParseAddr(literal); err == nil {
			return fmt.Sprintf("it ends in a mask length, so write ip_within(%s, '%s')", c.Name, literal)
		}
	case isObjectType(c) && (!strings.Contains(literal, ".") || literal != strings.ToLower(literal)):
		var types []string
		for _, t := range st.catalog.Tables {
			if types = append(types, t.ObjectType); strings.HasSuffix(t.ObjectType, "."+strings.ToLower(literal)) {
				return fmt.Sprintf("it is an object type; did you mean %q?", t.ObjectType)
			}
		}
		return "it is an object type such as dcim.interface" + suggest.Hint(literal, types)
	}
	return ""
}

// comparedWith returns the string literals that the name at i is directly
// compared with, and whether that is for equality rather than order.
func (ts tokens) comparedWith(i int) (literals []string, equality bool) {
	start := i
	if ts.at(i - 1).is(".") {
		start = i - 2
	}
	operator := func(t token) bool { return t.is("||", "+", "-", "*", "/", "%", ">", "collate") }
	if operator(ts.at(start - 1)) {
		return nil, false
	}
	j := i + 1
	if ts.at(j).is("not") {
		j++
	}
	op := ts.at(j)
	if j++; op.is("is") && ts.at(j).is("not") {
		j++
	}
	switch {
	case op.is("in") && ts.at(j).is("("):
		for ; ts.at(j).is("(", ",") && ts.at(j+1).kind == tokenString && ts.at(j+2).is(",", ")"); j += 2 {
			literals = append(literals, ts.at(j+1).text)
		}
		return literals, true
	case op.is("=", "==", "!=", "<>", "is", "<", "<=", ">", ">=", "between") && ts.at(j).kind == tokenString && !operator(ts.at(j+1)):
		return []string{ts.at(j).text}, op.is("=", "==", "!=", "<>", "is")
	}
	return nil, false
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
