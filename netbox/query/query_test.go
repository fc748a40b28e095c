package query_test

import (
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ferrule/ferrule/netbox/netboxtest"
	"github.com/ferrule/ferrule/netbox/query"
)

// live returns a DB on the fake, whose catalog is already read.
func live(t *testing.T) (*netboxtest.Server, *query.DB) {
	t.Helper()
	srv := netboxtest.NewServer(t)
	db := query.Live(srv.Client(t))
	if _, err := db.Catalog(t.Context()); err != nil {
		t.Fatal(err)
	}
	srv.Requests()
	return srv, db
}

func snapshotOf(t *testing.T, db *query.DB, tables ...string) *query.DB {
	t.Helper()
	path := filepath.Join(t.TempDir(), "a #snapshot.db")
	if _, err := query.WriteSnapshot(t.Context(), db.Client(), path, &query.SnapshotOptions{Tables: tables}); err != nil {
		t.Fatal(err)
	}
	snapshot, err := query.OpenSnapshot(path)
	if err != nil {
		t.Fatal(err)
	}
	return snapshot
}

func run(t *testing.T, db *query.DB, sql string, opts *query.Options) *query.Result {
	t.Helper()
	result, err := db.Query(t.Context(), sql, opts)
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	return result
}

// text writes rows as "a,b c,d".
func text(r *query.Result) string {
	rows := make([]string, len(r.Rows))
	for i, row := range r.Rows {
		cells := make([]string, len(row))
		for j, v := range row {
			cells[j] = fmt.Sprint(v)
		}
		rows[i] = strings.Join(cells, ",")
	}
	return strings.Join(rows, " ")
}

func wantError(t *testing.T, db *query.DB, sql, part string) {
	t.Helper()
	if result, err := db.Query(t.Context(), sql, nil); result != nil && err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("%s: got error %v, want one with %q", sql, err, part)
	}
}

func TestAnswers(t *testing.T) {
	srv, db := live(t)
	snapshot := snapshotOf(t, db)
	for _, c := range []struct {
		sql, want      string
		requests, read int // at most
	}{
		{`SELECT name FROM sites s WHERE NOT EXISTS (SELECT 1 FROM devices d JOIN device_roles r ON r.id = d.role_id
			WHERE d.site_id = s.id AND r.slug = 'router' AND d.status = 'active')`, "Camden Dover", 5, 20},
		{`SELECT a.address FROM ip_addresses a JOIN interfaces i ON a.assigned_object_id = i.id AND a.assigned_object_type = 'dcim.interface'
			JOIN devices d ON d.id = i.device_id WHERE d.name = 'boston-sw1'`, "10.2.0.2/24", 3, 6},
		{"SELECT count(*) FROM interfaces WHERE enabled = 1 AND mtu > 1500", "12", 1, 0},
		{"SELECT count(*) FROM interfaces WHERE name LIKE 'ETH_' AND mtu IS NULL", "12", 1, 0},
		{"SELECT count(*) FROM interfaces WHERE device_id IN (SELECT id FROM devices WHERE site_id = 1)", "16", 2, 4},
		{"SELECT count(*) FROM interfaces WHERE name LIKE 'eth%' AND mtu IS NOT NULL AND id BETWEEN 1 AND 8", "6", 1, 0},
		{"SELECT count(*) FROM interfaces WHERE mtu = 1500 OR mtu = 9000", "36", 3, 36},
		{"SELECT count(*), sum(mtu) FROM interfaces WHERE mtu > 1500", "12,108000", 2, 12},
		{"SELECT count(*) FROM interfaces WHERE mtu != 1500", "12", 1, 24},
		{"SELECT count(*) FROM devices WHERE name = 'ALBANY-SW1'", "0", 1, 0},
		{"SELECT count(*) FROM devices WHERE status != 'ACTIVE' COLLATE NOCASE", "1", 2, 12},
		{"SELECT id FROM devices WHERE name = 'ALBANY-SW1'", "", 1, 1},
		{"SELECT id FROM devices WHERE name = 'ALBANY-SW1' COLLATE NOCASE", "2", 1, 1},
		{"SELECT id FROM devices WHERE name IN ('null', ' albany-sw1', '')", "", 1, 12},
		{"SELECT count(*) FROM sites WHERE region_id = 1", "1", 1, 3},
		{"SELECT name FROM sites WHERE region_id != 1", "Albany Boston", 1, 4},
		{"SELECT id FROM devices WHERE site_id IN (98, 3, 99) AND role_id = '1'", "9", 3, 1},
		{"SELECT count(*) FROM devices WHERE site_id != 99", "12", 2, 0},
		{"SELECT id FROM devices WHERE has(tags, 'spare') AND cf_tier = 1", "4", 1, 12},
		{"SELECT id FROM devices WHERE created > '2026-01-11 12:00:00'", "12", 1, 1},
		{"SELECT time FROM object_changes", "2026-02-01 14:30:00", 1, 1},
		{"SELECT id FROM interfaces LIMIT 2 OFFSET 1", "2 3", 1, 3},
		{"SELECT id FROM devices ORDER BY created DESC LIMIT 2", "12 11", 1, 2},
		{"SELECT id FROM interfaces WHERE id % 20 = 0 LIMIT 2", "20 40", 2, 50},
		{"SELECT host(address) FROM ip_addresses WHERE ip_within(address, '10.3.0.0/30')", "10.3.0.1 10.3.0.2 10.3.0.3", 1, 3},
		{"SELECT sum(ip_within(address, '10.1.0.0/24')) FROM ip_addresses", "4", 1, 12},
		{`SELECT p.prefix, count(a.id) FROM prefixes p LEFT JOIN ip_addresses a ON ip_within(a.address, p.prefix)
			GROUP BY 1 ORDER BY 1 COLLATE ip LIMIT 2`, "10.0.0.0/8,12 10.1.0.0/24,4", 2, 16},
		{"SELECT prefix FROM prefixes WHERE ip_within('10.2.0.9', prefix) ORDER BY id", "10.0.0.0/8 10.2.0.0/24", 1, 2},
		{"SELECT count(*) FROM prefixes p WHERE NOT ip_within(NULL, p.prefix)", "0", 2, 4},
		{`SELECT count(*) FROM ip_addresses a WHERE NOT EXISTS (SELECT 1 FROM prefixes p WHERE ip_within(a.address, p.prefix) AND p.id != 1 AND p.id < 4)`, "4", 4, 16},
		{"SELECT count(*) FROM prefixes c JOIN prefixes p ON ip_within(c.prefix, p.prefix)", "7", 3, 8},
		{"WITH prefixes(prefix) AS (VALUES ('10.1.0.1/24')) SELECT count(*) FROM prefixes p, ip_addresses a WHERE ip_within(a.address, p.prefix)", "4", 1, 12},
		{`WITH RECURSIVE r(id) AS (SELECT id FROM regions WHERE slug = 'america' UNION SELECT c.id FROM regions c JOIN r ON c.parent_id = r.id)
			SELECT count(*) FROM sites WHERE region_id IN r`, "3", 6, 9},
		{`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT x.id + 1 FROM n JOIN interfaces x ON x.id = n.i) SELECT max(i) FROM n`, "49", 6, 60},
		{"SELECT count(*) FROM interfaces a JOIN interfaces b ON a.mtu = b.mtu AND a.name = b.name AND a.device_id = b.device_id + 1", "33", 4, 96},
		// Without its rows the subquery is NULL, and the first pass fails.
		{"SELECT json(coalesce((SELECT '1' FROM sites WHERE id = 1), 'not JSON'))", "1", 1, 1},
		{"\ufeff-- note\nselect count(*) from \"Lab_Sites\"; ", "1", 1, 0},
	} {
		srv.Requests()
		got := run(t, db, c.sql, nil)
		if requests := srv.Requests(); len(requests) > c.requests || got.Read > c.read {
			t.Errorf("%s: read %d rows, want at most %d in %d requests:\n%s", c.sql, got.Read, c.read, c.requests, strings.Join(requests, "\n"))
		}
		for how, got := range map[string]*query.Result{
			"live": got, "without pushdown": run(t, db, c.sql, &query.Options{NoPushdown: true}), "snapshot": run(t, snapshot, c.sql, nil),
		} {
			if text(got) != c.want {
				t.Errorf("%s, %s: got %q, want %q", c.sql, how, text(got), c.want)
			}
		}
	}
}

func TestFunctions(t *testing.T) {
	_, db := live(t)
	for sql, want := range map[string]string{
		"ip_within('10.0.0.5/8', '10.0.0.0/28'), ip_within('10.0.0.0/8', '10.0.0.0/28'), ip_within('10.0.0.0/31', '10.0.0.0')": "1,0,1",
		"ip_within('2001:db8::1/64', '10.0.0.0/0'), ip_within(NULL, '::/0'), has(NULL, 1), has('[12]', 1), has('[12]', 12)":    "0,<nil>,0,0,1",
		"host('2001:DB8::1/64'), masklen('10.0.0.1'), family('::1'), ip_count('10.0.0.0/22'), ip_count('::/64')":               "2001:db8::1,32,6,1024,1.8446744073709552e+19",
		`group_concat(value ORDER BY value COLLATE natsort) FROM json_each('["e1/10","e1/9","e1","e01/9"]')`:                   "e1,e01/9,e1/9,e1/10",
		`group_concat(value ORDER BY value COLLATE ip) FROM json_each('["::1","x","10.0.0.10","10.0.0.9/8"]')`:                 "10.0.0.9/8,10.0.0.10,::1,x",
	} {
		if got := text(run(t, db, "SELECT "+sql, nil)); got != want {
			t.Errorf("%s = %s, want %s", sql, got, want)
		}
	}
}

func TestErrorsTeach(t *testing.T) {
	_, db := live(t)
	for _, db := range []*query.DB{db, snapshotOf(t, db)} {
		for sql, want := range map[string]string{
			"SELECT * FROM device":                                             `did you mean "devices"`,
			"SELECT * FROM virtualization.interfaces":                          `did you mean "virtualization_interfaces"`,
			"SELECT d.tags FROM devices d, dcim.sites":                         `did you mean "sites"`,
			"SELECT * FROM tokens":                                             `no table "tokens"`,
			"SELECT d.seral FROM devices d":                                    `did you mean "serial"`,
			"SELECT site FROM devices":                                         "join sites",
			"SELECT tier FROM devices":                                         `"cf_tier"`,
			"SELECT auth_psk FROM wireless_lans":                               "secrets",
			"SELECT 1 FROM devices WHERE cf_admin_password LIKE 's%'":          "secrets",
			`SELECT 1 FROM devices WHERE status = "active"`:                    "single quotes",
			"SELECT 1 FROM devices WHERE status = 'Active'":                    `did you mean "active"`,
			"SELECT d.status, 1 FROM devices d WHERE status != 'Active'":       `did you mean "active"`,
			"SELECT sum(d.status NOT IN ('active', 'ofline')) FROM devices d":  `did you mean "offline"`,
			"SELECT 1 FROM interfaces WHERE enabled = 'true'":                  "0 or 1",
			"SELECT 1 FROM devices WHERE site_id = 'Albany'":                   "it is an id",
			"SELECT 1 FROM devices WHERE tags = 'spare'":                       "has(tags, 'spare')",
			"SELECT 1 FROM devices WHERE created > '2026-01-01T10:00:00Z'":     "times are UTC",
			"SELECT 1 FROM ip_addresses WHERE address = '10.1.0.1'":            "ip_within(address, '10.1.0.1')",
			"SELECT 1 FROM ip_addresses WHERE ip_within(address, '10.1/16')":   "not an IP address",
			"SELECT 1 FROM ip_addresses WHERE assigned_object_type = 'Device'": `"dcim.device"`,
			"":                                       "empty",
			"DELETE FROM sites":                      "only one SELECT",
			"SELECT 1; SELECT 2":                     "only one SELECT",
			"ATTACH ':memory:' AS x":                 "only one SELECT",
			"PRAGMA table_list":                      "only one SELECT",
			"WITH x AS (SELECT 1) DELETE FROM sites": "only one SELECT",
			"SELECT * FROM pragma_database_list":     "cannot be read",
			"SELECT name FROM sqlite_master":         "cannot be read",
			"SELECT load_extension('x')":             "no such function",
		} {
			wantError(t, db, sql, want)
		}
		for _, sql := range []string{
			"SELECT upper(status) AS status FROM devices GROUP BY 1 HAVING status = 'ACTIVE'",
			"WITH x(status) AS (SELECT upper(status) FROM devices) SELECT 1 FROM x WHERE status = 'ACTIVE'",
			"SELECT 1 FROM devices WHERE 'in' || status = 'inactive' OR status = 'act' || 'ive'",
		} {
			run(t, db, sql, nil)
		}
	}
}

func TestHintAboutEmptyText(t *testing.T) {
	_, db := live(t)
	for where, want := range map[string]bool{"serial IS NULL": true, "serial IS NOT NULL": true, "serial IS NULL OR serial = ''": false} {
		if got := run(t, db, "SELECT id FROM devices WHERE "+where, nil).Hint; (got != "") != want {
			t.Errorf("%s: hint %q", where, got)
		}
	}
}

func TestLimits(t *testing.T) {
	srv, db := live(t)
	const forever = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "
	db.Limits = query.Limits{Read: 20, Rows: 100}
	wantError(t, db, "SELECT name FROM interfaces", "48 rows of interfaces would pass the budget of 20")
	if requests := srv.Requests(); len(requests) != 1 {
		t.Errorf("the refusal took %q", requests)
	}
	wantError(t, db, forever+"SELECT i FROM n", "more than 100 rows")
	db.Limits = query.Limits{Compute: 20 * time.Millisecond}
	wantError(t, db, forever+"SELECT max(i) FROM n", "computed for more than")
	db.Limits = query.Limits{Memory: 8 << 20}
	wantError(t, db, forever+"SELECT randomblob(100000) FROM n ORDER BY 1", "memory")
	wantError(t, db, forever+"SELECT hex(zeroblob(100000)) FROM n", "memory")
	run(t, db, "SELECT 1", nil)
}

func TestFailureIsNeverAShortTable(t *testing.T) {
	srv, db := live(t)
	srv.Deny("dcim/devices/")
	wantError(t, db, "SELECT s.name FROM sites s LEFT JOIN devices d ON d.site_id = s.id", "403")
	wantError(t, db, "SELECT count(*) FROM devices", "403")
	wantError(t, snapshotOf(t, db), "SELECT count(*) FROM devices", "may not read")

	srv.SetPageSize(10)
	srv.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if r.FormValue("id__gt") == "30" {
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(http.StatusBadGateway)
		}
		return r.FormValue("id__gt") == "30"
	})
	_, err := db.Query(t.Context(), "SELECT name FROM interfaces", nil)
	if _, mine := errors.AsType[*query.StatementError](err); err == nil || mine {
		t.Errorf("got %v, want NetBox's failure", err)
	}
	path := filepath.Join(t.TempDir(), "s.db")
	_, err = query.WriteSnapshot(t.Context(), db.Client(), path, nil)
	if left, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "*")); err == nil || len(left) > 0 {
		t.Errorf("a failed snapshot (%v) left %v", err, left)
	}
}

func TestRefusedFilterIsDoneWithout(t *testing.T) {
	srv, db := live(t)
	srv.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Query().Has("mtu") {
			http.Error(w, `{"mtu":["No."]}`, http.StatusBadRequest)
		}
		return r.URL.Query().Has("mtu")
	})
	if got := text(run(t, db, "SELECT count(*) FROM interfaces WHERE mtu = 9000", nil)); got != "12" {
		t.Errorf("got %s, want 12", got)
	}
}

func TestNothingIsKeptBetweenStatements(t *testing.T) {
	srv, db := live(t)
	const sql = "SELECT count(*), (SELECT max(name) FROM sites) FROM sites"
	before := text(run(t, db, sql, nil))
	srv.Delete("dcim/sites/", 4)
	if after := text(run(t, db, sql, nil)); before != "4,Dover" || after != "3,Camden" {
		t.Errorf("got %s and then %s", before, after)
	}
}

func TestProgressAndArguments(t *testing.T) {
	srv, db := live(t)
	srv.SetPageSize(10)
	var last query.Progress
	got := run(t, db, "SELECT id FROM interfaces WHERE enabled = ?", &query.Options{Args: []any{true}, Progress: func(p query.Progress) { last = p }})
	if len(got.Rows) != 36 || got.Read != 36 || last != (query.Progress{Table: "interfaces", Read: 36, Total: 36}) {
		t.Errorf("%d rows of %d read, and progress ended at %v", len(got.Rows), got.Read, last)
	}
}

func TestLinks(t *testing.T) {
	srv, db := live(t)
	for _, db := range []*query.DB{db, snapshotOf(t, db)} {
		got := run(t, db, `SELECT d.name AS device, d.site_id, i.id, i.name, i.mtu FROM devices d JOIN interfaces i ON i.device_id = d.id
			WHERE d.site_id = 2 ORDER BY i.id`, &query.Options{Links: true})
		want := []string{srv.URL + "/dcim/devices/5/", srv.URL + "/dcim/sites/2/", srv.URL + "/dcim/interfaces/17/", srv.URL + "/dcim/interfaces/17/", ""}
		if diff := cmp.Diff(want, got.Links[0]); diff != "" {
			t.Error(diff)
		}
		if got := run(t, db, "SELECT DISTINCT name FROM interfaces", &query.Options{Links: true}); got.Links != nil {
			t.Errorf("a name that many share links to %v", got.Links)
		}
	}
}
