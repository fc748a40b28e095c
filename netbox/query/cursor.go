package query

import (
	"errors"
	"math"
	"slices"
	"strconv"

	"github.com/ncruces/go-sqlite3"
)

const (
	// maxVariants is how many different filters a scan may send.
	maxVariants = 4
	// maxListFilter is the longest IN list that is sent whole with each request.
	maxListFilter = 100
	// maxStaleLookups ends a pass that lacks rows and, perhaps for that reason,
	// would never end.
	maxStaleLookups = 2_000_000
)

// endOfList is SQLITE_DONE, which the driver does not name.
const endOfList = sqlite3.ErrorCode(101)

// errAbandoned ends a pass whose result will be thrown away.
var errAbandoned = errors.New("pass abandoned")

// A cursor answers from rows already fetched, and tells the run what it lacks.
type cursor struct {
	table *vtable
	scan  *scan

	source  *source
	conds   []condition // what source was chosen for
	rows    []*row
	n, i    int
	partial bool // rows are only the head of the source
}

func (v *vtable) Open() (sqlite3.VTabCursor, error) { return &cursor{table: v}, nil }

// operand converts a value as SQLite would to compare it with the column. It
// returns nil for NULL, and false where that depends on more than the value.
func operand(c condition, v sqlite3.Value) (any, bool) {
	kind, want := v.Type(), affinity(c.column)
	switch {
	case kind == sqlite3.NULL:
		return nil, true
	case kind == sqlite3.BLOB, c.op >= opLike && want != "TEXT":
		return nil, false
	case want == "TEXT":
		if kind != sqlite3.TEXT {
			return nil, false
		}
		return v.Text(), true
	case kind == sqlite3.INTEGER && want == "INTEGER":
		return v.Int64(), true
	}
	var f float64
	if kind != sqlite3.TEXT {
		f = v.Float()
	} else if n, err := strconv.ParseInt(v.Text(), 10, 64); err == nil {
		f = float64(n)
	} else {
		return nil, false
	}
	if want == "REAL" {
		return f, math.Abs(f) < 1<<53
	}
	return int64(f), f == math.Trunc(f) && math.Abs(f) < 1<<53
}

// resolve returns t with its values. A condition that needs values and has none
// is never true. ok is false if only SQLite can judge it, or it has too many.
func resolve(t term, arg sqlite3.Value, most int) (c condition, ok bool) {
	if t.constant {
		return t.condition, true
	}
	c = t.condition
	var err error
	v := arg
	if t.list {
		v, err = arg.InFirst()
	}
	for ; err == nil; v, err = arg.InNext() {
		x, ok := operand(c, v)
		if !ok || len(c.values) == most {
			return c, false
		}
		if x != nil {
			c.values = append(c.values, x)
		}
		if !t.list {
			return c, true
		}
	}
	return c, errors.Is(err, endOfList)
}

func (c *cursor) Filter(n int, _ string, args ...sqlite3.Value) error {
	r := c.table.run
	s := r.scans[n]
	if s != c.scan {
		c.scan, c.source = s, nil
	}
	c.rows, c.n, c.i, c.partial = nil, 0, 0, false
	if len(r.wants) > 0 {
		if r.staleLookups++; r.staleLookups > maxStaleLookups {
			return errAbandoned
		}
	}

	var base []condition
	var lookup *condition
	complete := true
	for i, t := range s.terms {
		most := maxListFilter
		if i == s.index || s.counting {
			most = math.MaxInt
		} else if !t.constant && (s.loosened > 1 || s.loosened == 1 && !t.list) {
			continue
		}
		cond, ok := resolve(t, args[i], most)
		switch {
		case !ok:
			complete = false
			continue
		case !t.constant && len(cond.values) == 0:
			return nil
		case i == s.index && !s.counting:
			lookup = &cond
			if i == s.key || s.loosened > 1 || s.loosened == 1 && !t.list {
				continue
			}
		}
		base = append(base, cond)
	}
	if s.counting {
		return c.filterCount(base, complete)
	}

	if c.source == nil || !slices.EqualFunc(base, c.conds, sameCondition) {
		query, exact := c.table.filters(base, false, maxFilterBytes)
		if s.variants[query.Encode()] = true; len(s.variants) > maxVariants && s.loosened < 2 {
			s.loosened++
			clear(s.variants)
			r.again = true
			return errAbandoned
		}
		c.source, c.conds = c.table.source(s, query, exact), base
	}
	c.rows, c.partial = c.source.find(s, lookup)
	c.n = len(c.rows)
	return nil
}

func sameCondition(a, b condition) bool {
	return a.column == b.column && a.op == b.op && slices.Equal(a.values, b.values)
}

// filterCount yields blank rows. SQLite does not recheck them, so every
// condition must have an exact filter.
func (c *cursor) filterCount(conds []condition, complete bool) error {
	query, exact := c.table.filters(conds, true, math.MaxInt)
	key := sizeKey(c.table.Name, query)
	c.scan.variants[key] = true
	if _, fits := splitQuery(query); !complete || !exact || !fits || len(c.scan.variants) > maxVariants {
		return c.giveUpCounting()
	}
	r := c.table.run
	n, ok := r.counted[key]
	if !ok {
		r.need(want{kind: wantCount, table: c.table, count: key}).query = query
	}
	c.n = n
	return nil
}

func (c *cursor) giveUpCounting() error {
	c.table.needRows = true
	c.table.run.replan = true
	return errAbandoned
}

func (c *cursor) Next() error {
	c.i++
	return nil
}

func (c *cursor) EOF() bool {
	if c.i >= c.n && c.partial {
		c.source.needMore(c.scan)
	}
	return c.i >= c.n
}

func (c *cursor) RowID() (int64, error) {
	if c.scan.counting {
		return 0, c.giveUpCounting()
	}
	return c.rows[c.i].id, nil
}

func (c *cursor) Column(ctx sqlite3.Context, n int) error {
	if c.scan.counting {
		return c.giveUpCounting()
	}
	slot, ok := c.source.slots[c.table.Columns[n]]
	if !ok {
		return errors.New("a column was read that the plan did not fetch")
	}
	switch v := c.rows[c.i].values[slot].(type) {
	case int64:
		ctx.ResultInt64(v)
	case float64:
		ctx.ResultFloat(v)
	case string:
		ctx.ResultText(v)
	default:
		ctx.ResultNull()
	}
	return nil
}
