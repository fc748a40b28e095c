package query

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"github.com/ferrule/ferrule/netbox"
)

// A vtable is one NetBox table during one statement.
type vtable struct {
	*netbox.Table
	run      *run
	rejected map[string]bool // filters that NetBox answered 400 to
	movable  bool            // SQLite has a choice of where to put it in a join
	needRows bool            // a count turned out not to be enough
	sources  map[string]*source
}

// A scan is one way of reading a table that SQLite has been offered.
type scan struct {
	table   *vtable
	terms   []term // in the order of Filter's arguments
	key     int    // the term whose values are fetched in batches, or -1
	index   int    // the term that rows are looked up by, or -1
	columns uint64

	counting bool           // it yields as many blank rows as NetBox counts
	newest   *netbox.Column // it yields rows in descending order of this
	head     int            // a first few rows may be all that is needed

	// A term that varies from row to row must not become a request per row, so
	// a scan that meets too many different filters gives up some of its terms.
	variants map[string]bool
	loosened int
}

// A term is a condition as the planner sees it, perhaps with no value yet.
type term struct {
	condition
	constraint int
	constant   bool
	list       bool // IN
}

const (
	constraintWithin = sqlite3.INDEX_CONSTRAINT_FUNCTION + iota
	constraintHas
)

// FindFunction lets a function's condition reach BestIndex.
//
// SQLite asks twice: when planning, with the name as written, and when choosing
// an implementation, in lower case. The driver frees such an implementation
// after one call, so we spell the names in capitals and answer only the first.
func (*vtable) FindFunction(args int, name string) (sqlite3.ScalarFunction, sqlite3.IndexConstraintOp) {
	switch {
	case args == 2 && name == "IP_WITHIN":
		return nil, constraintWithin
	case args == 2 && name == "HAS":
		return nil, constraintHas
	}
	return nil, 0
}

func operatorOf(op sqlite3.IndexConstraintOp) (operator, bool) {
	i := slices.Index([]sqlite3.IndexConstraintOp{
		opEqual: sqlite3.INDEX_CONSTRAINT_EQ, opNotEqual: sqlite3.INDEX_CONSTRAINT_NE,
		opLess: sqlite3.INDEX_CONSTRAINT_LT, opAtMost: sqlite3.INDEX_CONSTRAINT_LE,
		opMore: sqlite3.INDEX_CONSTRAINT_GT, opAtLeast: sqlite3.INDEX_CONSTRAINT_GE,
		opNull: sqlite3.INDEX_CONSTRAINT_ISNULL, opNotNull: sqlite3.INDEX_CONSTRAINT_ISNOTNULL,
		opLike: sqlite3.INDEX_CONSTRAINT_LIKE, opWithin: constraintWithin, opHas: constraintHas,
	}, op)
	return operator(i), i >= 0
}

// BestIndex offers SQLite a scan for the conditions that it can supply.
func (v *vtable) BestIndex(info *sqlite3.IndexInfo) error {
	s := &scan{table: v, key: -1, index: -1, columns: info.ColumnsUsed, variants: map[string]bool{}}
	limit := 0
	for i, c := range info.Constraint {
		if c.Op == sqlite3.INDEX_CONSTRAINT_LIMIT || c.Op == sqlite3.INDEX_CONSTRAINT_OFFSET {
			if value, err := info.RHSValue(i); err == nil {
				limit += max(value.Int(), 0)
			}
		} else if !c.Usable {
			v.movable = true
		} else if t, ok := v.term(info, i); ok {
			s.terms = append(s.terms, t)
		}
	}
	s.chooseKey()

	var constrained uint64
	for _, t := range s.terms {
		if i := slices.Index(v.Columns, t.column); i < 63 {
			constrained |= 1 << i
		}
	}
	// A count is tried when the statement may need no column's value. If SQLite
	// asks for one after all, the statement is planned again with rows.
	s.counting = v.run.counts && !v.needRows && s.columns&^constrained == 0
	for n, t := range s.terms {
		info.ConstraintUsage[t.constraint] = sqlite3.IndexConstraintUsage{ArgvIndex: n + 1, Omit: s.counting}
		if t.list {
			info.In(t.constraint, 1)
		}
	}
	if v.run.limited && !s.counting && s.key < 0 {
		s.planHead(info, limit)
	}

	rows, cost := s.estimate()
	info.EstimatedRows, info.EstimatedCost = int64(max(rows, 1)), cost
	info.IdxNum = len(v.run.scans)
	v.run.scans = append(v.run.scans, s)
	return nil
}

func (v *vtable) term(info *sqlite3.IndexInfo, i int) (term, bool) {
	c := info.Constraint[i]
	op, ok := operatorOf(c.Op)
	if c.Op == sqlite3.INDEX_CONSTRAINT_ISNOT {
		value, err := info.RHSValue(i)
		op, ok = opNotNull, err == nil && value.Type() == sqlite3.NULL
	}
	if !ok || c.Column < 0 {
		return term{}, false
	}
	t := term{condition: condition{column: v.Columns[c.Column], op: op}, constraint: i, list: info.In(i, -1)}
	if collation := info.Collation(i); !strings.EqualFold(collation, "binary") {
		if t.op = opEqualFold; op != opEqual || !strings.EqualFold(collation, "nocase") || affinity(t.column) != "TEXT" {
			return term{}, false
		}
	}
	if op == opNull || op == opNotNull {
		t.constant = true
	} else if value, err := info.RHSValue(i); err == nil && !t.list {
		x, ok := operand(t.condition, value)
		t.constant, t.values = true, []any{x}
		return t, ok && x != nil
	}
	return t, true
}

// chooseKey picks, among the terms whose values are not known yet, the one to
// fetch rows by and the one to look them up by.
func (s *scan) chooseKey() {
	best := 0
	for i, t := range s.terms {
		if t.constant || (t.op != opEqual && t.op != opWithin) {
			continue
		}
		if s.index < 0 || s.terms[s.index].list {
			s.index = i
		}
		rank := s.table.keyRank(t)
		if rank > 0 && !t.list {
			rank += 10 // a list is the same for every row, so it can be a plain filter
		}
		if rank > best {
			best, s.key = rank, i
		}
	}
	if s.key >= 0 {
		s.index = s.key
	}
}

// keyRank is higher for a term that picks out fewer rows, and 0 for one that
// NetBox cannot take many values for.
func (v *vtable) keyRank(t term) int {
	c := t.column
	if c.Choices != nil || c.Kind == netbox.KindBoolean || isObjectType(c) {
		return 0
	}
	t.values = []any{"1", "2"}
	if t.op == opWithin || c.Name == "address" || c.Name == "prefix" {
		t.values = []any{"10.0.0.0/8", "11.0.0.0/8"}
	} else if c.Name == "mac_address" {
		t.values = []any{"00:00:00:00:00:01", "00:00:00:00:00:02"}
	}
	switch _, ok := v.push(t.condition, false); {
	case !ok:
		return 0
	case c.Name == "id":
		return 4
	case strings.HasSuffix(c.Name, "_id") && !isCategory(c.Ref):
		return 3
	case c.Kind == netbox.KindText:
		return 2
	}
	return 1
}

func (v *vtable) push(c condition, wantExact bool) (filter, bool) {
	if v.run.NoPushdown {
		return filter{}, false
	}
	f, ok := pushdown(v.run.catalog, v.Table, c, wantExact)
	return f, ok && !v.rejected[f.name]
}

// filters returns the query that stands for conds, and whether it is exact.
// It leaves out filters of more than maxBytes.
func (v *vtable) filters(conds []condition, wantExact bool, maxBytes int) (query url.Values, exact bool) {
	query, exact = url.Values{}, true
	for _, c := range conds {
		f, ok := v.push(c, wantExact)
		// A repeated parameter means "or", except when negated or for tags.
		if ok && query.Has(f.name) && !strings.HasSuffix(f.name, "__n") && f.name != "tag" {
			ok = false
		}
		if size := len(url.Values{f.name: f.values}.Encode()); ok && size <= maxBytes {
			query[f.name] = append(query[f.name], f.values...)
			maxBytes -= size
		} else {
			ok = false
		}
		exact = exact && ok && f.exact
	}
	return query, exact
}

// planHead lets a statement with a LIMIT start on the first few rows.
func (s *scan) planHead(info *sqlite3.IndexInfo, limit int) {
	if len(info.OrderBy) == 1 && info.OrderBy[0].Column >= 0 && info.Distinct() == 0 { // not a GROUP BY
		c, desc := s.table.Columns[info.OrderBy[0].Column], info.OrderBy[0].Desc
		if desc && slices.Contains([]string{"id", "created", "last_updated", "time"}, c.Name) && !s.table.Plugin() {
			s.newest = c
		}
		info.OrderByConsumed = s.newest != nil || (c.Name == "id" && !desc)
	}
	if s.index < 0 && (info.OrderByConsumed || !s.table.run.tokens.has("order", "group")) {
		s.head = min(cmp.Or(limit, 100), netbox.PageSize)
	}
}
