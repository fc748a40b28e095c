package netbox_test

import (
	"compress/gzip"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ferrule/ferrule/netbox"
	"github.com/ferrule/ferrule/netbox/netboxtest"
)

func mustTable(t *testing.T, c *netbox.Client, name string) *netbox.Table {
	t.Helper()
	cat, err := c.Catalog(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	table, err := cat.Table(name)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func TestCatalogNames(t *testing.T) {
	c := netboxtest.NewServer(t).Client(t)
	for name, path := range map[string]string{
		"interfaces": "dcim/interfaces/", "virtualization_interfaces": "virtualization/interfaces/",
		"sites": "dcim/sites/", "lab_sites": "plugins/lab/sites/", "ipam.ipaddress": "ipam/ip-addresses/",
	} {
		if got := mustTable(t, c, name).Path; got != path {
			t.Errorf("%s is %s, want %s", name, got, path)
		}
	}
	var columns []string
	for _, col := range mustTable(t, c, "devices").Columns {
		columns = append(columns, strings.TrimSpace(col.Name+" "+string(col.Kind)+" "+col.Ref))
	}
	want := []string{"id integer", "name text", "site_id ref sites", "role_id ref device_roles", "status text",
		"serial text", "tags list", "created time", "cf_tier integer"}
	if diff := cmp.Diff(want, columns); diff != "" {
		t.Error(diff)
	}
	cat, _ := c.Catalog(t.Context())
	for name, want := range map[string]string{"tokens": `no table "tokens"`, "devics": `"devices"?`, "dcim_device": `"devices"?`} {
		_, err := cat.Table(name)
		wantError(t, err, want)
	}
}

func TestSchemaIsCachedByVersion(t *testing.T) {
	srv := netboxtest.NewServer(t)
	cfg := netbox.Config{URL: srv.URL, Token: netboxtest.Token, CacheDir: t.TempDir()}
	readsSchema := func(c *netbox.Client) bool {
		mustTable(t, c, "devices")
		return slices.Contains(srv.Requests(), "/api/schema/?format=json")
	}
	if !readsSchema(netboxtest.NewClient(t, cfg)) || readsSchema(netboxtest.NewClient(t, cfg)) {
		t.Error("want the schema read by the first client only")
	}
	srv.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path == "/api/status/" {
			_, _ = io.WriteString(w, `{"netbox-version":"4.7.1"}`)
		}
		return r.URL.Path == "/api/status/"
	})
	if !readsSchema(netboxtest.NewClient(t, cfg)) {
		t.Error("an upgraded server's schema was not read")
	}
}

func TestHiddenCustomFieldsStayAsJSON(t *testing.T) {
	srv := netboxtest.NewServer(t)
	srv.Deny("extras/custom-fields/")
	devices := mustTable(t, srv.Client(t), "devices")
	if devices.Column("custom_fields") == nil || devices.Column("cf_tier") != nil {
		t.Fatal("want custom_fields and no cf_tier")
	}
	fields := netbox.Object{"tier": netbox.Object{"value": "gold", "label": "Gold"}, "raw": netbox.Object{"id": "x"}}
	if got := devices.Column("custom_fields").Value(netbox.Object{"custom_fields": fields}); got != `{"raw":{"id":"x"},"tier":"gold"}` {
		t.Errorf("got %s", got)
	}
}

func TestSchemaOfNetBox46(t *testing.T) {
	dir := os.Getenv("FERRULE_TEST_DATA")
	if dir == "" {
		t.Skip("FERRULE_TEST_DATA is not set")
	}
	f, err := os.Open(filepath.Join(dir, "netbox", "schema-4.6.json.gz"))
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	r, err := gzip.NewReader(f)
	if err != nil {
		t.Fatal(err)
	}
	document, _ := io.ReadAll(r)
	cat, err := netbox.ParseSchema(document)
	if err != nil {
		t.Fatal(err)
	}
	if len(cat.Tables) < 130 || len(cat.Operations) < 285 {
		t.Errorf("%d tables and %d operations", len(cat.Tables), len(cat.Operations))
	}
	for _, table := range cat.Tables {
		for _, c := range table.Columns {
			if c.Kind == netbox.KindRef && c.Ref == "" {
				t.Errorf("%s.%s refers to no table", table.Name, c.Name)
			}
		}
	}
	devices, _ := cat.Table("devices")
	site := devices.Inputs[slices.IndexFunc(devices.Inputs, func(in netbox.Input) bool { return in.Name == "site" })]
	if !site.Required || site.Ref != "sites" || !slices.Contains(devices.Filter("status__n").Choices, "active") || devices.HasFilter("site__ic") {
		t.Errorf("devices are misread: site is %+v", site)
	}
}

func FuzzParseSchema(f *testing.F) {
	f.Add(`{"paths":{"/api/a/b/":{"get":{"parameters":[{"name":"_id"}],"responses":{"200":{"content":{"application/json":{"schema":{"$ref":"P"}}}}}}}},
		"components":{"schemas":{"P":{"properties":{"results":{"items":{"$ref":"R"}}}},"R":{"properties":{"id":{},"":{"type":"integer"}}},"N":null}}}`)
	f.Fuzz(func(t *testing.T, document string) {
		if cat, err := netbox.ParseSchema([]byte(document)); err == nil && cat.Tables[0].Column("id") == nil {
			t.Error("a table has no id")
		}
	})
}
