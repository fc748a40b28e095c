package query_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ncruces/go-sqlite3"

	"github.com/ferrule/ferrule/netbox"
	"github.com/ferrule/ferrule/netbox/query"
)

// A generator writes random statements whose values come from a snapshot.
type generator struct {
	*rand.Rand
	t        *testing.T
	snapshot *query.DB
	tables   []*netbox.Table
	values   map[*netbox.Column][]any
}

func newGenerator(t *testing.T, snapshot *query.DB, seed uint64, names ...string) *generator {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), t: t, snapshot: snapshot, values: map[*netbox.Column][]any{}} //nolint:gosec // Seeded on purpose.
	cat, _ := snapshot.Catalog(t.Context())
	for _, table := range cat.Tables {
		if slices.Contains(names, table.Name) {
			g.tables = append(g.tables, table)
		}
	}
	return g
}

func pick[T any](g *generator, items ...T) T { return items[g.IntN(len(items))] }

// sample returns the different values of a column, other than NULL.
func (g *generator) sample(t *netbox.Table, c *netbox.Column) []any {
	if _, ok := g.values[c]; !ok {
		g.values[c] = nil
		for _, row := range run(g.t, g.snapshot, fmt.Sprintf(`SELECT DISTINCT "%s" FROM %s WHERE "%[1]s" IS NOT NULL ORDER BY 1`, c.Name, t.Name), nil).Rows {
			g.values[c] = append(g.values[c], row[0])
		}
	}
	return g.values[c]
}

// column returns a scalar column that tells some rows from others.
func (g *generator) column(t *netbox.Table) *netbox.Column {
	for {
		c := pick(g, t.Columns...)
		if c.Name == "id" || c.Kind != netbox.KindList && c.Kind != netbox.KindJSON && len(g.sample(t, c)) > 1 && !slow(c) {
			return c
		}
	}
}

// slow columns take NetBox a query or more for each row, and have no filter.
func slow(c *netbox.Column) bool {
	return strings.HasPrefix(c.Name, "link_peers") || strings.HasPrefix(c.Name, "connected_") || strings.HasPrefix(c.Name, "count_") || c.Name == "display"
}

func (g *generator) literal(t *netbox.Table, c *netbox.Column) string {
	v := pick(g, g.sample(t, c)...)
	if s, ok := v.(string); ok && c.Name == "name" && g.IntN(6) == 0 {
		v = pick(g, strings.ToUpper(s), s+" ", "null", "")
	} else if c.Kind == netbox.KindRef && g.IntN(6) == 0 {
		v = 999999
	}
	return sqlite3.Quote(v)
}

func (g *generator) condition(alias string, t *netbox.Table, depth int) string {
	c := g.column(t)
	name, value := alias+`."`+c.Name+`"`, g.literal(t, c)
	switch n := g.IntN(14); {
	case n == 0 && depth > 0:
		return "(" + g.condition(alias, t, depth-1) + " OR " + g.condition(alias, t, depth-1) + ")"
	case n == 1 && depth > 0:
		return "NOT (" + g.condition(alias, t, depth-1) + ")"
	case n <= 3 && depth > 0:
		return g.condition(alias, t, depth-1) + " AND " + g.condition(alias, t, depth-1)
	case n == 4:
		return name + pick(g, " IS NULL", " IS NOT NULL")
	case n <= 6:
		return name + pick(g, " IN (", " IN (", " NOT IN (") + value + ", " + g.literal(t, c) + pick(g, ")", ")", ", NULL)")
	case n == 7:
		return name + pick(g, " < ", " <= ", " > ", " >= ") + value
	case n == 8 && (c.Name == "address" || c.Name == "prefix"):
		return "ip_within(" + name + ", host(" + value + ") || '/26')"
	case n <= 9 && c.Kind == netbox.KindText:
		s := []rune(pick(g, g.sample(t, c)...).(string))
		i := g.IntN(len(s) + 1)
		return name + " LIKE " + sqlite3.Quote(strings.ToUpper(pick(g, string(s[:i])+"%", "%"+string(s[i:]), "%_"+string(s[i:])+"%")))
	case n <= 11:
		return name + " != " + value
	}
	return name + " = " + value
}

// neighbour returns a table that t refers to or is referred to by, and the join's condition.
func (g *generator) neighbour(alias, other string, t *netbox.Table) (*netbox.Table, string) {
	var tables []*netbox.Table
	var ons []string
	for _, u := range g.tables {
		for _, c := range t.Columns {
			if c.Kind == netbox.KindRef && c.Ref == u.Name && len(g.sample(t, c)) > 0 {
				tables, ons = append(tables, u), append(ons, other+".id = "+alias+"."+c.Name)
			}
		}
		for _, c := range u.Columns {
			if c.Kind == netbox.KindRef && c.Ref == t.Name && len(g.sample(u, c)) > 0 {
				tables, ons = append(tables, u), append(ons, other+"."+c.Name+" = "+alias+".id")
			}
		}
	}
	if len(tables) == 0 {
		return t, other + ".id = " + alias + ".id + 1"
	}
	i := g.IntN(len(tables))
	return tables[i], ons[i]
}

// statement returns a statement whose rows have one right order.
func (g *generator) statement() string {
	a := pick(g, g.tables...)
	b, on := g.neighbour("a", "b", a)
	from, whereA, whereB := " FROM "+a.Name+" a", g.condition("a", a, 2), g.condition("b", b, 1)
	columnA, columnB := `a."`+g.column(a).Name+`"`, `b."`+g.column(b).Name+`"`
	limit := fmt.Sprintf(" LIMIT %d OFFSET %d", 1+g.IntN(20), g.IntN(3))
	switch g.IntN(10) {
	case 0:
		return "SELECT count(*)" + from + " WHERE " + whereA
	case 1:
		return "SELECT a.id, " + columnA + from + " WHERE " + whereA + " ORDER BY a.id" + pick(g, "", " DESC") + limit
	case 2:
		return "SELECT " + columnA + ", count(*), max(a.id)" + from + " WHERE " + whereA + " GROUP BY 1 ORDER BY 1"
	case 3:
		return "SELECT a.id" + from + " WHERE" + pick(g, "", " NOT") + " EXISTS (SELECT 1 FROM " + b.Name + " b WHERE " + on + " AND " + whereB + ") ORDER BY 1"
	case 4:
		return "SELECT a.id" + from + " LEFT JOIN " + b.Name + " b ON " + on + " AND " + whereB + " WHERE b.id IS NULL AND " + whereA + " ORDER BY 1" + limit
	case 5:
		inner, outer, _ := strings.Cut(on, " = ")
		return "SELECT count(*)" + from + " WHERE " + outer + pick(g, "", " NOT") + " IN (SELECT " + inner + " FROM " + b.Name + " b WHERE " + whereB + ")"
	case 6:
		return "SELECT a.id, (SELECT count(*) FROM " + b.Name + " b WHERE " + on + " AND " + whereB + ")" + from + " WHERE " + whereA + " ORDER BY 1" + limit
	case 7:
		c, onC := g.neighbour("b", "c", b)
		return "SELECT count(*), count(DISTINCT c.id), sum(a.id)" + from + " JOIN " + b.Name + " b ON " + on + pick(g, "", " LEFT") + " JOIN " + c.Name + " c ON " + onC +
			" WHERE " + whereA + " AND " + g.condition("c", c, 0)
	case 8:
		return "SELECT count(*)" + from + " JOIN " + b.Name + " b ON " + on + " WHERE " + whereB
	}
	return "SELECT a.id, b.id, " + columnB + from + pick(g, "", " LEFT") + " JOIN " + b.Name + " b ON " + on + " WHERE " + whereA + " AND " + whereB + " ORDER BY 1, 2" + pick(g, "", limit)
}

// differential checks n random statements three ways: with pushdown on fast,
// without it on slow, and on the snapshot.
func differential(t *testing.T, g *generator, fast, slow *query.DB, n int) {
	var withRows int
	t.Run("statements", func(t *testing.T) {
		for i := range n {
			sql := g.statement()
			want := text(run(t, g.snapshot, sql, nil))
			if want != "" && want != "0" {
				withRows++
			}
			t.Run(fmt.Sprint(i), func(t *testing.T) {
				t.Parallel()
				for how, got := range map[string]*query.Result{"on": run(t, fast, sql, nil), "off": run(t, slow, sql, &query.Options{NoPushdown: true})} {
					if text(got) != want {
						t.Errorf("%s\npushdown %s: %.300s\nsnapshot: %.300s", sql, how, text(got), want)
					}
				}
			})
		}
	})
	if withRows < n/2 {
		t.Errorf("only %d of %d statements gave rows", withRows, n)
	}
}

func TestDifferential(t *testing.T) {
	srv, db := live(t)
	srv.SetPageSize(13)
	g := newGenerator(t, snapshotOf(t, db), 1, "regions", "sites", "device_roles", "devices", "interfaces", "ip_addresses")
	differential(t, g, db, db, 400)
}
