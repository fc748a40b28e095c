package toolset

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/netbox"
	"github.com/ferrule/ferrule/netbox/query"
	"github.com/ferrule/ferrule/netbox/rest"
)

var (
	// searchTables are searched unless others are named.
	searchTables = []string{
		"devices", "virtual_machines", "sites", "locations", "racks", "interfaces", "virtualization_interfaces", "mac_addresses",
		"ip_addresses", "prefixes", "vlans", "vrfs", "circuits", "providers", "tenants", "cables", "modules", "inventory_items",
	}
	// searchColumns are searched in a snapshot. Live, NetBox chooses much the same.
	searchColumns = []string{
		"name", "cid", "serial", "asset_tag", "address", "prefix", "mac_address", "dns_name", "vid", "rd", "model", "ssid", "label",
		"facility", "facility_id", "part_id", "part_number", "physical_address", "description", "comments",
	}
	// placeFields say where a match is, the first that it has.
	placeFields = []string{"assigned_object", "site", "scope", "provider", "cluster"}
)

type searchInput struct {
	Query string   `json:"query"`
	Types []string `json:"types,omitempty" jsonschema:"Tables to search in place of the usual ones"`
	Limit int      `json:"limit,omitempty" jsonschema:"For each type: 5, at most 100"`
}

func (s *Toolset) searchTool() *ferrule.Tool {
	tool := ferrule.NewTool("netbox_search", "Find objects of unknown type by any part of a name, address, MAC, serial, asset tag or circuit ID.",
		func(ctx context.Context, in searchInput) (ferrule.Output, error) {
			found, err := s.search(ctx, search{text: in.Query, types: in.Types, limit: min(max(cmp.Or(in.Limit, 5), 1), rest.MaxLimit), brief: true})
			if err != nil {
				return ferrule.Output{}, err
			}
			return whole(found.display()), nil
		})
	tool.ReadOnly = true
	return tool
}

// A search looks for one fragment in several types of object.
type search struct {
	text   string
	types  []string
	limit  int      // for each type
	fields []string // to read, where a type has them; none means all
	brief  bool     // read only what the display shows

	db      *query.DB
	catalog *netbox.Catalog
	matches []*match
}

// A match is what one type held, or why it could not be searched.
type match struct {
	table   *netbox.Table
	total   int
	objects []netbox.Object
	err     error
}

func (s *Toolset) search(ctx context.Context, q search) (_ *search, err error) {
	if q.text = strings.TrimSpace(q.text); q.text == "" || len(q.text) > 500 {
		return nil, errors.New("the query is 1 to 500 characters to look for")
	}
	if q.db, q.catalog, err = s.open(ctx); err != nil {
		return nil, err
	}
	if err := q.chooseTables(); err != nil {
		return nil, err
	}
	var searches sync.WaitGroup
	for _, m := range q.matches {
		searches.Go(func() { m.err = q.run(ctx, m) })
	}
	searches.Wait()
	if !slices.ContainsFunc(q.matches, func(m *match) bool { return m.err == nil }) {
		return nil, q.matches[0].err
	}
	return &q, context.Cause(ctx)
}

func (q *search) chooseTables() error {
	names := q.types
	if len(names) == 0 {
		names = searchTables
	}
	var known []string
	for _, name := range names {
		t, err := q.catalog.TableOf(name)
		switch {
		case err != nil && len(q.types) > 0:
			return err
		case err == nil && !slices.ContainsFunc(q.matches, func(m *match) bool { return m.table == t }):
			q.matches, known = append(q.matches, &match{table: t}), append(known, rest.Fields(t)...)
		}
	}
	if len(q.matches) == 0 {
		return errors.New("none of the usual types is here: name the ones to search")
	}
	for _, field := range q.fields {
		if !slices.Contains(known, field) {
			return fmt.Errorf("none of the types searched has a field %q", field)
		}
	}
	if q.brief {
		q.fields = slices.Concat([]string{"id", "display", "device", "virtual_machine"}, searchColumns, placeFields)
	}
	return nil
}

func (q *search) run(ctx context.Context, m *match) error {
	t, texts := m.table, q.spellings(m.table)
	if q.db.Client() == nil {
		return q.scan(ctx, m, texts, searchColumns)
	}
	if !t.HasFilter("q") {
		return errors.New("NetBox has no search for this type: use netbox_sql")
	}
	for _, text := range texts {
		if err := q.read(ctx, m, url.Values{"q": {text}}); err != nil || m.total > 0 {
			return err
		}
	}
	// NetBox matches only the start of an address.
	if t.Name == "ip_addresses" && isPartOfAddress(q.text) {
		return q.scan(ctx, m, texts, []string{"address"})
	}
	return nil
}

// read fills m from live NetBox.
func (q *search) read(ctx context.Context, m *match, filters url.Values) error {
	filters.Set("limit", strconv.Itoa(q.limit))
	if len(q.fields) > 0 {
		known := rest.Fields(m.table)
		fields := slices.DeleteFunc(slices.Clone(q.fields), func(f string) bool { return !slices.Contains(known, f) })
		filters.Set("fields", cmp.Or(strings.Join(fields, ","), "id,display"))
	}
	page, err := q.db.Client().Page(ctx, m.table.Path, filters)
	if err == nil {
		m.total, m.objects = max(m.total, page.Total), page.Objects
	}
	return err
}

// scan fills m by looking through some columns with SQL.
func (q *search) scan(ctx context.Context, m *match, texts, columns []string) error {
	var tests []string
	var args []any
	for _, name := range columns {
		for _, text := range texts {
			if c := m.table.Column(name); c != nil && c.Kind == netbox.KindText {
				tests, args = append(tests, "instr(lower("+name+"), lower(?))"), append(args, text)
			} else if c != nil {
				tests, args = append(tests, name+" = ?"), append(args, text)
			}
		}
	}
	if _, ok := network(q.text); ok && m.table.Column("prefix") != nil {
		tests, args = append(tests, "ip_within(?, prefix)"), append(args, q.text)
	}
	if tests == nil {
		return errors.New("it has no name or description to search: use netbox_sql")
	}
	selected := "*"
	if q.db.Client() != nil {
		selected = "id"
	}
	sql := fmt.Sprintf("SELECT count(*) OVER (), %s FROM %q WHERE %s ORDER BY id LIMIT %d", selected, m.table.Name, strings.Join(tests, " OR "), q.limit)
	result, err := q.db.Query(ctx, sql, &query.Options{Args: args})
	if err != nil || len(result.Rows) == 0 {
		return err
	}
	total, _ := result.Rows[0][0].(int64)
	m.total = int(total)
	var ids []string
	for _, row := range result.Rows {
		ids = append(ids, fmt.Sprint(row[1]))
		m.objects = append(m.objects, q.stored(m.table, result.Columns[1:], row[1:]))
	}
	if q.db.Client() != nil {
		return q.read(ctx, m, url.Values{"id": ids})
	}
	if q.brief {
		return nameReferences(ctx, q.db, q.catalog, m.table, m.objects)
	}
	return nil
}

// stored returns a snapshot's row with the fields that were asked for. A
// reference is an object with only an id.
func (q *search) stored(t *netbox.Table, columns []string, row []any) netbox.Object {
	o := netbox.Object{}
	for i, name := range columns {
		c, v := t.Column(name), row[i]
		if n, ok := v.(int64); ok {
			v = json.Number(strconv.FormatInt(n, 10))
		}
		if c.Kind == netbox.KindRef && v != nil {
			name, v = c.Field, netbox.Object{"id": v}
		}
		if len(q.fields) == 0 || q.brief || slices.Contains(q.fields, c.APIField()) {
			o[name] = v
		}
	}
	return o
}

// spellings returns the ways that NetBox may have written the text in t.
func (q *search) spellings(t *netbox.Table) []string {
	switch p, ok := network(q.text); {
	case ok && t.Name == "ip_addresses":
		return []string{p.Addr().String() + "/"} // so that 10.0.0.1 does not find 10.0.0.10
	case ok || t.Name != "mac_addresses":
		return []string{q.text}
	}
	digits := strings.NewReplacer(":", "", "-", "", ".", "", " ", "").Replace(strings.ToUpper(q.text))
	if len(digits) < 4 || len(digits) > 12 || strings.Trim(digits, "0123456789ABCDEF") != "" || strings.Contains(q.text, ":") && len(digits) < 12 {
		return []string{q.text}
	}
	// A fragment may start on either half of a byte.
	var texts []string
	for start := range 2 {
		var b strings.Builder
		for i, digit := range digits {
			if i > 0 && (start+i)%2 == 0 {
				b.WriteByte(':')
			}
			b.WriteRune(digit)
		}
		texts = append(texts, b.String())
	}
	return append(texts, q.text)
}

// network reads a whole address, with or without a mask length.
func network(text string) (netip.Prefix, bool) {
	if addr, err := netip.ParseAddr(text); err == nil {
		return netip.PrefixFrom(addr, addr.BitLen()), !strings.HasSuffix(text, "::")
	}
	p, err := netip.ParsePrefix(text)
	return p, err == nil
}

// isPartOfAddress is strict, since a yes means reading every address. Groups of
// four digits between dots, or only of two between colons, are taken for a MAC.
func isPartOfAddress(text string) bool {
	_, isWhole := network(text)
	text, _, _ = strings.Cut(text, "/")
	dotted, colons := strings.Split(text, "."), strings.Split(text, ":")
	v4 := len(dotted) > 1 && strings.Trim(text, "0123456789.") == "" && !slices.ContainsFunc(dotted, func(g string) bool { return len(g) > 3 })
	v6 := len(colons) > 1 && strings.Trim(text, "0123456789abcdefABCDEF:") == "" && slices.ContainsFunc(colons, func(g string) bool { return len(g) != 2 })
	return !isWhole && (v4 || v6)
}

// complete reports whether every type was searched and every match is here.
func (q *search) complete() bool {
	return q.db.Snapshot() == nil && !slices.ContainsFunc(q.matches, func(m *match) bool { return m.err != nil || len(m.objects) < m.total })
}

func (q *search) display() *ferrule.Display {
	table := &ferrule.Table{Columns: []string{"table", "id", "name", "where", "matched"}, Rows: [][]any{}}
	var total int
	var cut, denied, failed []string
	for _, m := range q.matches {
		switch {
		case netbox.Forbidden(m.err):
			denied = append(denied, m.table.Name)
			continue
		case m.err != nil:
			failed = append(failed, fmt.Sprintf("%s (%v)", m.table.Name, m.err))
			continue
		case len(m.objects) < m.total:
			cut = append(cut, fmt.Sprintf("%d of %d %s", len(m.objects), m.total, m.table.Name))
		}
		total += m.total
		for _, o := range m.objects {
			var place any = ""
			if i := slices.IndexFunc(placeFields, func(f string) bool { return o[f] != nil }); i >= 0 {
				place = rest.Brief(o[placeFields[i]])
			}
			link := m.table.Link(q.db.URL(), netbox.ID(o))
			table.Rows = append(table.Rows, []any{m.table.Name, o["id"], rest.Label(o), place, q.matched(o)})
			table.Links = append(table.Links, []string{"", link, link, "", ""})
		}
	}
	if denied != nil {
		failed = append(failed, strings.Join(denied, ", ")+" (this token has no permission)")
	}

	mark, advice := "✓", ""
	if total == 0 {
		mark, advice = "○", " Try a shorter fragment, or name other types."
	} else if cut != nil {
		advice = " Here are only " + strings.Join(cut, ", ") + ": lengthen the fragment, raise the limit or use netbox_sql."
	}
	if failed != nil {
		mark, advice = "!", advice+" Not searched: "+strings.Join(failed, "; ")+"."
	}
	return &ferrule.Display{Table: table, Note: dated(fmt.Sprintf("%s %d found for %q.%s", mark, total, q.text, advice), q.db)}
}

// matched names the field that held the text, unless the name shows it.
func (q *search) matched(o netbox.Object) string {
	holds := func(v any) bool {
		text, _ := v.(string)
		return strings.Contains(strings.ToLower(text), strings.ToLower(q.text))
	}
	if i := slices.IndexFunc(searchColumns, func(f string) bool { return holds(o[f]) }); i >= 0 && !holds(o["display"]) {
		return fmt.Sprintf("%s: %.100s", searchColumns[i], o[searchColumns[i]])
	}
	return ""
}
