package query

import (
	"slices"
	"strings"

	"github.com/ferrule/ferrule/netbox"
)

// plannable returns the statement with the same meaning, in a form that lets
// indexes and filters serve its functions. Without that, a join on ip_within
// would compare every address with every prefix.
func (st *statement) plannable(live bool) string {
	var b strings.Builder
	done, counts := 0, live && st.tokens.has("count")
	for i, t := range st.tokens {
		// SQLite derives more terms from these two, and then insists on checking
		// them itself, which a count cannot serve. A plus sign stops that.
		before := st.tokens.at(i - 1)
		if counts && t.pos >= done && (t.kind == tokenString && before.is("like") || t.is("null") && before.is("not") && st.tokens.at(i-2).is("is")) {
			b.WriteString(st.text[done:t.pos] + "+")
			done = t.pos
		}
		if t.pos < done || !t.is("ip_within", "has") || !st.tokens.at(i+1).is("(") {
			continue
		}
		b.WriteString(st.text[done:t.pos])
		name := strings.ToUpper(t.text) // see FindFunction
		done = t.pos + len(name)
		comma, end, ok := st.tokens.twoArguments(i + 1)
		if !ok || t.text == "has" {
			b.WriteString(name)
			continue
		}
		inner := st.text[st.tokens[i+1].pos+1 : st.tokens[comma].pos]
		outer := st.text[st.tokens[comma].pos+1 : st.tokens[end].pos]
		// Each added term follows from the call, and is NULL when that is.
		b.WriteString("(" + name + "(" + inner + "," + outer + ")")
		if st.isColumn(st.tokens[comma+1:end], "prefixes.prefix", "aggregates.prefix") {
			b.WriteString(" AND " + outer + " IN (SELECT value FROM json_each(ip_parents(" + inner + ")))")
		}
		if !live && st.isColumn(st.tokens[i+2:comma], "prefixes.prefix", "ip_addresses.address") {
			b.WriteString(" AND " + inner + " COLLATE ip BETWEEN ip_first(" + outer + ") AND ip_last(" + outer + ")")
		}
		b.WriteString(")")
		done = st.tokens[end].pos + 1
	}
	return b.String() + st.text[done:]
}

// twoArguments finds the comma and closing parenthesis of a call whose
// arguments can be repeated, also inside json_each, with no change of meaning.
func (ts tokens) twoArguments(open int) (comma, end int, ok bool) {
	depth := 0
	for end = open; end < len(ts); end++ {
		switch t := ts[end]; {
		case t.is("(") && depth > 0 && !ts[end-1].is("host"),
			t.is("?", ":", "@"), strings.HasPrefix(t.text, "$"),
			t.isName() && !ts[end-1].is(".") && slices.Contains([]string{"key", "value", "type", "atom", "id", "parent", "fullkey", "path", "json", "root"}, t.text):
			return 0, 0, false
		case t.is("("):
			depth++
		case t.is(",") && depth == 1:
			comma = end
		case t.is(")"):
			if depth--; depth == 0 {
				return comma, end, comma > 0
			}
		}
	}
	return 0, 0, false
}

// isColumn reports whether expr is sure to be one of the named columns, and not
// something that a subquery gives the same name.
func (st *statement) isColumn(expr tokens, names ...string) bool {
	column := expr.at(len(expr) - 1)
	tables := st.reads[column.text]
	switch {
	case len(expr) == 3 && expr[1].is("."):
		tables = st.aliased(expr[0].text)
	case len(expr) != 1 || st.tokens.defines(column.text) || st.tokens.has("union"):
		return false
	}
	return column.isName() && len(tables) > 0 &&
		!slices.ContainsFunc(tables, func(t *netbox.Table) bool { return !slices.Contains(names, t.Name+"."+column.text) })
}
