//go:build real

package query_test

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/ncruces/go-sqlite3"

	"github.com/ferrule/ferrule/netbox"
	"github.com/ferrule/ferrule/netbox/netboxtest"
	"github.com/ferrule/ferrule/netbox/query"
)

var (
	exhaustive   = flag.Bool("exhaustive", false, "check the filters of every column, even of empty tables")
	snapshotPath = flag.String("snapshot", "", "use this snapshot of the small network, rather than take one")
	seed         = flag.Uint64("seed", 1, "seed of the random statements")
)

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// TestRealAgreement compares live NetBox with its own snapshot, on which no
// filter of NetBox's has had a say.
func TestRealAgreement(t *testing.T) {
	cfg := netboxtest.Small.Config(t)
	db := query.Live(netboxtest.NewClient(t, cfg))
	snapshot, err := query.OpenSnapshot(*snapshotPath)
	if *snapshotPath == "" {
		snapshot = snapshotOf(t, db)
	} else if err != nil {
		t.Fatal(err)
	}
	cat, err := db.Catalog(t.Context())
	if err != nil {
		t.Fatal(err)
	}

	t.Run("random", func(t *testing.T) {
		cfg.Transport = wholeTablesOnce(cat)
		g := newGenerator(t, snapshot, *seed, "regions", "sites", "locations", "racks", "tenants", "device_roles", "device_types", "platforms",
			"devices", "interfaces", "power_ports", "prefixes", "ip_addresses", "vlans", "circuits", "providers", "virtual_machines")
		differential(t, g, db, query.Live(netboxtest.NewClient(t, cfg)), 200)
	})
	t.Run("filters", func(t *testing.T) { checkFilters(t, db, snapshot, cat) })
}

// wholeTablesOnce spares NetBox from sending the same table for each statement
// that runs without pushdown, by asking once for all of its quick fields.
func wholeTablesOnce(cat *netbox.Catalog) transportFunc {
	var pages sync.Map
	return func(r *http.Request) (*http.Response, error) {
		i := slices.IndexFunc(cat.Tables, func(t *netbox.Table) bool { return strings.HasSuffix(r.URL.Path, "/"+t.Path) })
		if i < 0 || cat.Tables[i].App() == "extras" {
			return http.DefaultTransport.RoundTrip(r)
		}
		var fields []string
		for _, c := range cat.Tables[i].Columns {
			if !slow(c) && c.Kind != netbox.KindList {
				fields = append(fields, c.APIField())
			}
		}
		q := r.URL.Query()
		q.Set("fields", strings.Join(fields, ","))
		r = r.Clone(r.Context())
		r.URL.RawQuery = q.Encode()
		get, _ := pages.LoadOrStore(r.URL.String(), sync.OnceValues(func() ([]byte, error) {
			resp, err := http.DefaultTransport.RoundTrip(r)
			if err != nil {
				return nil, err
			}
			defer resp.Body.Close()
			return io.ReadAll(resp.Body)
		}))
		body, err := get.(func() ([]byte, error))()
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(body))}, err
	}
}

// checkFilters holds the table of filters to account. A count is right only if
// a filter called exact is exact, and one called a superset loses no row.
func checkFilters(t *testing.T, db, snapshot *query.DB, cat *netbox.Catalog) {
	g := newGenerator(t, snapshot, *seed)
	seen := map[string]int{}
	for _, table := range cat.Tables {
		rows := snapshot.Snapshot().Rows[table.Name]
		for _, c := range table.Columns {
			if !table.HasFilter(c.Name) && !table.HasFilter(c.Name+"_after") && c.Name != "tags" {
				continue
			}
			values := g.sample(table, c)
			// Columns of one name mostly inherit one filter.
			if len(values) > 1 {
				seen[c.Name]++
			}
			if !*exhaustive && (len(values) < 2 || seen[c.Name] > 1) {
				continue
			}
			conditions := filterCases(c, values, g)
			if rows == 0 && c.Kind != netbox.KindRef {
				continue
			}
			t.Run(table.Name+"."+c.Name, func(t *testing.T) {
				t.Parallel()
				for _, condition := range conditions {
					sql := "SELECT count(*) FROM " + table.Name + " WHERE " + condition
					if got, want := text(run(t, db, sql, nil)), text(run(t, snapshot, sql, nil)); got != want {
						t.Errorf("%s: got %s, want %s", sql, got, want)
					}
				}
			})
		}
	}
}

func filterCases(c *netbox.Column, values []any, g *generator) []string {
	name := sqlite3.QuoteIdentifier(c.Name)
	var cases []string
	if c.Nullable && !c.Custom && c.Kind != netbox.KindTime {
		cases = append(cases, name+" IS NULL", name+" IS NOT NULL")
	}
	if len(values) == 0 {
		return cases
	}
	v := pick(g, values...)
	value := sqlite3.Quote(v)
	switch {
	case c.Name == "tags":
		return []string{fmt.Sprintf("has(tags, %s ->> 0)", sqlite3.Quote(values[0]))}
	case c.Kind == netbox.KindList, c.Kind == netbox.KindJSON:
		return nil
	case c.Kind == netbox.KindTime:
		return []string{name + " > " + value, name + " <= " + value}
	case c.Kind == netbox.KindText && c.Choices == nil && v != "" && !strings.HasSuffix(c.Name, "_type"):
		other := sqlite3.Quote(strings.ToUpper(v.(string)))
		cases = append(cases, name+" LIKE "+other, name+" = "+other, name+" != "+other, name+" != ''", name+" = "+value+" AND id + 0 > 0")
	case c.Kind == netbox.KindInteger, c.Kind == netbox.KindReal, c.Kind == netbox.KindDate:
		cases = append(cases, name+pick(g, " < ", " <= ", " > ", " >= ")+value)
	}
	return append(cases, name+" = "+value, name+" != "+value)
}

func TestRealBoundPastTheColumnsRange(t *testing.T) {
	db := query.Live(netboxtest.Small.Client(t))
	const sql = "SELECT count(*) FROM interfaces WHERE device_id = 171 AND "
	want := text(run(t, db, sql+"mtu + 0 > 0", nil))
	for _, condition := range []string{"mtu > -1", "mtu >= -1", "mtu < 99999999999", "mtu <= 99999999999"} {
		if got := text(run(t, db, sql+condition, nil)); got != want {
			t.Errorf("%s: counted %s, want %s", condition, got, want)
		}
	}
}

func TestRealLargeNetwork(t *testing.T) {
	var requests atomic.Int32
	cfg := netboxtest.Large.Config(t)
	cfg.Transport = transportFunc(func(r *http.Request) (*http.Response, error) {
		requests.Add(1)
		return http.DefaultTransport.RoundTrip(r)
	})
	client := netboxtest.NewClient(t, cfg)
	names := run(t, query.Live(client), `SELECT d.name, s.name FROM devices d JOIN sites s ON s.id = d.site_id
		WHERE d.role_id = (SELECT id FROM device_roles WHERE slug = 'router') AND d.primary_ip4_id IS NOT NULL ORDER BY d.id DESC LIMIT 1`, nil).Rows[0]
	fill := strings.NewReplacer("DEVICE", sqlite3.Quote(names[0]), "SITE", sqlite3.Quote(names[1])).Replace

	for _, sql := range []string{
		`SELECT m.name, t.model, s.name, r.name, a.address FROM devices d JOIN device_types t ON t.id = d.device_type_id
			JOIN manufacturers m ON m.id = t.manufacturer_id JOIN sites s ON s.id = d.site_id LEFT JOIN racks r ON r.id = d.rack_id
			LEFT JOIN ip_addresses a ON a.id = d.primary_ip4_id WHERE d.name = DEVICE`,
		`SELECT i.name, a.address FROM ip_addresses a JOIN interfaces i ON i.id = a.assigned_object_id AND a.assigned_object_type = 'dcim.interface'
			JOIN devices d ON d.id = i.device_id WHERE d.name = DEVICE`,
		`SELECT i.name, far.name, j.name FROM interfaces i JOIN interfaces j ON j.cable_id = i.cable_id AND j.id != i.id
			JOIN devices far ON far.id = j.device_id JOIN devices d ON d.id = i.device_id WHERE d.name = DEVICE`,
		`SELECT d.name, count(*), count(i.cable_id) FROM interfaces i JOIN devices d ON d.id = i.device_id JOIN sites s ON s.id = d.site_id
			WHERE s.name = SITE GROUP BY 1`,
		`SELECT d.name FROM devices d, device_roles r, sites s WHERE r.id = d.role_id AND s.id = d.site_id AND s.name = SITE AND r.slug = 'router'`,
		`SELECT c.cid, p.name FROM circuits c JOIN providers p ON p.id = c.provider_id JOIN circuit_terminations t ON t.circuit_id = c.id
			JOIN sites s ON t.termination_type = 'dcim.site' AND t.termination_id = s.id WHERE s.name = SITE`,
		`SELECT i.name, d.name FROM interfaces i JOIN devices d ON d.id = i.device_id LIMIT 5`,
	} {
		requests.Store(0)
		got := run(t, query.Live(client), fill(sql), nil) // a new DB knows no sizes
		t.Logf("%d requests, %d rows read, %d rows", requests.Load(), got.Read, len(got.Rows))
		if requests.Load() > 8 || got.Read > 2000 || len(got.Rows) == 0 {
			t.Errorf("%s: too many requests or rows read, or no answer", sql)
		}
	}

	db := query.Live(client)
	for _, where := range []string{"enabled = 1 AND type = '1000base-t'", "cable_id IS NULL AND name LIKE 'gig%'", "mtu >= 1500 AND lag_id IS NULL", "cable_id IS NOT NULL", "mode IN ('access', 'tagged')"} {
		requests.Store(0)
		if got := run(t, db, "SELECT count(*) FROM interfaces WHERE "+where, nil); got.Read > 0 || requests.Load() != 1 || text(got) == "0" {
			t.Errorf("%s: counted %s by reading %d rows in %d requests", where, text(got), got.Read, requests.Load())
		}
	}
	db.Limits.Read = 50_000
	requests.Store(0)
	wantError(t, db, "SELECT name FROM interfaces", "would pass the budget")
	if requests.Load() != 1 {
		t.Errorf("the refusal took %d requests", requests.Load())
	}
}

func TestRealTokens(t *testing.T) {
	db := query.Live(netboxtest.Small.Client(t))
	as := func(token string) *query.DB {
		other, err := db.WithToken(token)
		if err != nil {
			t.Fatal(err)
		}
		return other
	}
	const sql = "SELECT count(*) FROM devices"
	all := text(run(t, db, sql, nil))
	if got := text(run(t, as(netboxtest.Small.Env(t, "NETBOX_V1_TOKEN")), sql, nil)); got != all {
		t.Errorf("a v1 token counts %s devices, want %s", got, all)
	}
	limited := as(netboxtest.Small.Env(t, "NETBOX_LIMITED_TOKEN"))
	if got := text(run(t, limited, sql, nil)); got == all || got == "0" {
		t.Errorf("a limited token counts %s of %s devices", got, all)
	}
	wantError(t, limited, "SELECT name FROM ike_policies", "ask an administrator")
	wantError(t, as(strings.Repeat("0", 40)), sql, "refused the token")
}

func TestRealSecrets(t *testing.T) {
	cfg := netboxtest.Small.Config(t)
	db := query.Live(netboxtest.NewClient(t, cfg))
	cfg.ShowSecrets = true
	secrets := run(t, query.Live(netboxtest.NewClient(t, cfg)), `SELECT auth_psk FROM wireless_lans UNION SELECT preshared_key FROM ike_policies
		UNION SELECT auth_key FROM fhrp_groups UNION SELECT secret FROM webhooks UNION SELECT parameters ->> 'password' FROM data_sources`, nil)
	var visible string
	for _, table := range []string{"wireless_lans", "ike_policies", "fhrp_groups", "webhooks", "data_sources", "config_contexts", "object_changes"} {
		visible += text(run(t, db, "SELECT * FROM "+table, nil))
	}
	found := 0
	for _, row := range secrets.Rows {
		if secret, _ := row[0].(string); secret != "" {
			if found++; strings.Contains(visible, secret) {
				t.Errorf("%q can be read", secret)
			}
		}
	}
	if found < 3 {
		t.Errorf("the network holds only %d secrets", found)
	}
}
