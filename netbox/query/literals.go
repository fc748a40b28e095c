package query

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ferrule/ferrule/internal/suggest"
	"github.com/ferrule/ferrule/netbox"
)

// checkLiterals refuses a comparison with text that no row could hold, since it
// would give an empty or complete table that looks like an answer. offered is
// asked about a value that is not among a column's known choices.
func (st *statement) checkLiterals(offered func(*netbox.Table, *netbox.Column, string) bool) error {
	for i, tok := range st.tokens {
		if tok.is("<<", ">>") && (st.tokens.at(i-1).isNetwork() || st.tokens.at(i+1).isNetwork() || st.tokens.at(i+2).is(".") && st.tokens.at(i+3).isNetwork()) {
			return statementErrorf("%s shifts bits in SQLite; %s", tok.text, containmentAdvice)
		}
		if !tok.isName() || st.reads[tok.text] == nil {
			continue
		}
		literals, equality := st.tokens.comparedWith(i)
		if len(literals) == 0 {
			continue
		}
		tables := st.owners(i)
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

// owners returns the tables whose column the name at i might be, or none if it
// might be something else.
func (st *statement) owners(i int) []*netbox.Table {
	name := st.tokens[i].text
	if st.tokens.at(i - 1).is(".") {
		// A subquery passes a column on unchanged, unless it has rows from elsewhere.
		if tables := st.aliased(st.tokens.at(i - 2).text); tables != nil || st.tokens.has("union", "values", "json_each", "json_tree") {
			return tables
		}
	}
	if st.tokens.defines(name) {
		return nil
	}
	return st.reads[name]
}

// isNetwork reports whether t is an address or prefix, or a column of them.
func (t token) isNetwork() bool {
	_, ok := parseNetwork(t.text)
	return ok || t.isName() && slices.Contains([]string{"address", "prefix", "start_address", "end_address"}, t.text)
}

// nullHint notices a test for NULL on text that NetBox leaves empty instead, and
// the reverse.
func (st *statement) nullHint() string {
	testsEmpty, testsNull := slices.ContainsFunc(st.tokens, token.isEmptyText), st.tokens.has("null")
	if testsEmpty == testsNull || st.tokens.has("left", "right", "full") {
		return ""
	}
	for i, tok := range st.tokens {
		if len(st.reads[tok.text]) != 1 {
			continue
		}
		t := st.reads[tok.text][0]
		switch c, op := t.Column(tok.text), st.tokens.at(i+1); {
		case c == nil:
		case op.is("is") && (st.tokens.at(i+2).is("null") || st.tokens.at(i+3).is("null")):
			if c.Kind == netbox.KindText && !c.Nullable && c.Choices == nil && !isObjectType(c) {
				return fmt.Sprintf("%s.%s is never NULL: when unset it is ''.", t.Name, c.Name)
			}
		case op.is("=", "==") && st.tokens.at(i+2).isEmptyText() && c.Nullable:
			return fmt.Sprintf("%s.%s can be NULL when unset, which = '' does not match.", t.Name, c.Name)
		}
	}
	return ""
}

func (t token) isEmptyText() bool { return t.kind == tokenString && t.text == "" }

// impossible says what is wrong with comparing c to a literal, or returns "".
func (st *statement) impossible(c *netbox.Column, literal string, equality bool) string {
	_, notNumber := strconv.ParseFloat(literal, 64)
	switch {
	case literal == "":
	case c.Kind == netbox.KindTime && len(literal) > 10 && (literal[10] == 'T' || strings.HasSuffix(literal, "Z")):
		return "times are UTC, written '" + netbox.TimeFormat + "'"
	case (c.Kind == netbox.KindTime || c.Kind == netbox.KindDate) && !startsAsDate(literal):
		return "dates are written '" + time.DateOnly + "'; for a relative one, write date('now', '-7 days')"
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
		// Addresses that begin with :: have several usual spellings.
		if p, err := netip.ParsePrefix(literal); err == nil && p.String() != literal && !strings.HasPrefix(literal, "::") {
			return fmt.Sprintf("NetBox writes it '%s'", p)
		}
	case (c.Name == "mac_address" || c.Name == "wwn") && !c.Custom:
		if mac, err := net.ParseMAC(strings.TrimSpace(literal)); err == nil && strings.ToUpper(mac.String()) != literal {
			return fmt.Sprintf("NetBox writes it '%s'", strings.ToUpper(mac.String()))
		}
	case isObjectType(c):
		return st.misspeltType(literal)
	}
	return ""
}

// startsAsDate reports whether text sorts among dates as it seems to: it is a
// year, a month, a day, or a day and more.
func startsAsDate(text string) bool {
	n := min(len(text), len(time.DateOnly))
	for i, c := range text[:n] {
		if dash := time.DateOnly[i] == '-'; dash && c != '-' || !dash && (c < '0' || c > '9') {
			return false
		}
	}
	return n == len("2006") || n == len("2006-01") || n == len(time.DateOnly)
}

// misspeltType says what is wrong with the name of an object type. A name that is
// well formed and unlike any table's passes, since some types have no table.
func (st *statement) misspeltType(literal string) string {
	app, model, dotted := strings.Cut(strings.ToLower(literal), ".")
	if !dotted {
		app, model = "", app
	}
	model = strings.NewReplacer("_", "", "-", "", " ", "").Replace(model)
	var types []string
	var meant string
	coreApp := !dotted
	for _, t := range st.catalog.Tables {
		if t.ObjectType == literal {
			return ""
		}
		types, coreApp = append(types, t.ObjectType), coreApp || !t.Plugin() && t.App() == app
		_, name, _ := strings.Cut(t.ObjectType, ".")
		if slices.Contains([]string{name, name + "s", name + "es"}, model) && (meant == "" || t.App() == app) && !t.Plugin() {
			meant = t.ObjectType
		}
	}
	switch {
	case coreApp && meant != "":
		return fmt.Sprintf("it is an object type; did you mean %q?", meant)
	case !dotted || literal != strings.ToLower(literal):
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
	operator := func(t token) bool { return t.is("||", "+", "-", "*", "/", "%", ">", "->", "->>", "collate") }
	switch before := ts.at(start - 1); {
	case operator(before):
		return nil, false
	case before.is("case") && ts.at(i+1).is("when"):
		return ts.whenLiterals(i + 1), true
	case before.is("=", "==", "!=", "<>") && ts.at(start-2).kind == tokenString:
		if operator(ts.at(start-3)) || operator(ts.at(i+1)) || ts.at(i+1).is(".", "(") {
			return nil, false
		}
		return []string{ts[start-2].text}, true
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
	case op.is("between") && ts.at(j).kind == tokenString && ts.at(j+1).is("and") && ts.at(j+2).kind == tokenString && !operator(ts.at(j+3)):
		return []string{ts[j].text, ts[j+2].text}, false
	case op.is("=", "==", "!=", "<>", "is", "<", "<=", ">", ">=", "between") && ts.at(j).kind == tokenString && !operator(ts.at(j+1)):
		return []string{ts.at(j).text}, op.is("=", "==", "!=", "<>", "is")
	}
	return nil, false
}

// whenLiterals returns the strings that the CASE whose first WHEN is at i tests.
func (ts tokens) whenLiterals(i int) (literals []string) {
	for depth := 1; depth > 0 && i < len(ts); i++ {
		switch t := ts[i]; {
		case t.is("case"):
			depth++
		case t.is("end"):
			depth--
		case t.is("when") && depth == 1 && ts.at(i+1).kind == tokenString && ts.at(i+2).is("then"):
			literals = append(literals, ts[i+1].text)
		}
	}
	return literals
}
