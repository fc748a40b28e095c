package rest_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ferrule/ferrule/netbox"
	"github.com/ferrule/ferrule/netbox/netboxtest"
	"github.com/ferrule/ferrule/netbox/rest"
)

type server struct {
	client  *netbox.Client
	catalog *netbox.Catalog
}

func open(t testing.TB, c *netbox.Client) *server {
	t.Helper()
	cat, err := c.Catalog(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return &server{c, cat}
}

func (s *server) endpoint(t testing.TB, path string) *rest.Endpoint {
	t.Helper()
	for _, e := range rest.Endpoints(s.catalog) {
		if e.Path == path {
			return e
		}
	}
	t.Fatalf("no endpoint %s", path)
	return nil
}

func (s *server) list(t testing.TB, table, args string) (*rest.Result, error) {
	t.Helper()
	found, err := s.catalog.Table(table)
	if err != nil {
		t.Fatal(err)
	}
	var decoded map[string]any
	if err := json.Unmarshal([]byte(args), &decoded); err != nil {
		t.Fatal(err)
	}
	return rest.List(s.catalog, found).Read(t.Context(), s.client, decoded)
}

func (s *server) count(t testing.TB, table, filters string) int {
	t.Helper()
	r, err := s.list(t, table, strings.Replace(`{"limit":1,"fields":"id",`+filters[1:], ",}", "}", 1))
	if err != nil {
		t.Fatalf("%s %s: %v", table, filters, err)
	}
	return r.Total
}

func TestFaultsAreRefusedUnsent(t *testing.T) {
	fake := netboxtest.NewServer(t)
	s := open(t, fake.Client(t))
	fake.Requests()
	for _, c := range []struct{ table, args, want string }{
		{"devices", `{"site__name": "Albany"}`, "find its id, then use site_id"},
		{"devices", `{"site": "albany"}`, "use site_id"},
		{"devices", `{"rack__site_id": 1}`, "there is site_id"},
		{"devices", `{"name__icontains": "rtr"}`, "use name__ic"},
		{"devices", `{"name__gt": "a"}`, "takes only the suffixes __n, __ic"},
		{"devices", `{"id__in": [1]}`, "give id a list"},
		{"devices", `{"site__isnull": true}`, `site_id: ["null"]`},
		{"devices", `{"tags": "spare"}`, `did you mean "tag"`},
		{"devices", `{"tier": 1}`, "use cf_tier"},
		{"devices", `{"cf_nosuch": 1}`, "can filter on are: cf_tier"},
		{"devices", `{"cf_admin_password__ic": "a"}`, "secret"},
		{"devices", `{"export": "csv"}`, `no filter "export"`},
		{"devices", `{"serial": " "}`, "serial__empty"},
		{"devices", `{"serial__ic": null}`, "cannot be null"},
		{"devices", `{"id": []}`, "empty list"},
		{"devices", `{"id": "1,2"}`, "whole number or a list"},
		{"devices", `{"id": {"gt": 1}}`, "plain value"},
		{"devices", `{"id": [` + strings.Repeat("1,", 999) + `1]}`, "split the list"},
		{"devices", `{"fields": ["id", "serail"]}`, `did you mean "serial"`},
		{"devices", `{"fields": ["config_context"]}`, "secrets"},
		{"devices", `{"ordering": "-tags"}`, `cannot order by "tags"`},
		{"devices", `{"limit": 0, "offset": -1}`, "limit is from 1 to 100; offset is"},
		{"interfaces", `{"enabled": "maybe"}`, "true or false"},
		{"interfaces", `{"enabled": [true, false]}`, "one value"},
		{"ip_addresses", `{"parent": "10.1"}`, "whole address"},
		{"ip_addresses", `{"assigned_object_type": "dcim.interfce"}`, `did you mean "dcim.interface"`},
	} {
		if _, err := s.list(t, c.table, c.args); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s %.60s: got %v, want %q", c.table, c.args, err, c.want)
		}
	}
	if sent := fake.Requests(); sent != nil {
		t.Errorf("sent %q", sent)
	}
}

func TestArgumentsAreSentAsNetBoxObeysThem(t *testing.T) {
	fake := netboxtest.NewServer(t)
	s := open(t, fake.Client(t))
	fake.Requests()
	for args, want := range map[string]string{
		`{"enabled": "Yes"}`:                      "enabled=true&limit=15&offset=0",
		`{"mtu__empty": 0}`:                       "limit=15&mtu__empty=false&offset=0",
		`{"device_id": [1, "2", null]}`:           "device_id=1&device_id=2&device_id=null&limit=15&offset=0",
		`{"brief": false, "name": "a&b=c"}`:       "limit=15&name=a%26b%3Dc&offset=0",
		`{"fields": ["id", "device_id"]}`:         "fields=id%2Cdevice&limit=15&offset=0",
		`{"ordering": ["-mtu"], "offset": "3"}`:   "limit=15&offset=3&ordering=-mtu%2Cid",
		`{"ordering": "", "mtu__gte": 100000000}`: "limit=15&mtu__gte=100000000&offset=0",
	} {
		if _, err := s.list(t, "interfaces", args); err != nil {
			t.Errorf("%s: %v", args, err)
		}
		if diff := cmp.Diff([]string{"/api/dcim/interfaces/?" + want}, fake.Requests()); diff != "" {
			t.Errorf("%s: %s", args, diff)
		}
	}
}

func TestPagesFollowALoweredPageSize(t *testing.T) {
	fake := netboxtest.NewServer(t)
	s := open(t, fake.Client(t))
	fake.SetPageSize(2)
	r, err := s.list(t, "devices", `{"limit": 5, "offset": 1, "fields": ["id", "site", "status"]}`)
	if err != nil {
		t.Fatal(err)
	}
	if !strings.HasPrefix(r.Next, fake.URL) || !strings.HasSuffix(r.Next, "offset=3") || !strings.HasSuffix(r.Previous, "offset=0") {
		t.Errorf("next %s, previous %s", r.Next, r.Previous)
	}
	d := r.Display()
	if got := fmt.Sprint(d.Table.Columns, d.Table.Rows, " ", d.Note); got != "[id site status] [[2 Site 1 #1 active] [3 Site 1 #1 active]] "+
		"✓ devices: 2 to 3 of 12. Continue from offset 3, or add a filter." {
		t.Errorf("got %s", got)
	}
	if diff := cmp.Diff([]string{fake.URL + "/dcim/devices/2/", fake.URL + "/dcim/sites/1/", ""}, d.Table.Links[0]); diff != "" {
		t.Error(diff)
	}
}

func TestFailuresKeepNetBoxsWords(t *testing.T) {
	fake := netboxtest.NewServer(t)
	s := open(t, fake.Client(t))
	if _, err := s.list(t, "devices", `{"site_id": 99}`); err == nil || !strings.Contains(err.Error(), "99 is not one of the available choices") {
		t.Errorf("got %v", err)
	}
	fake.Deny("dcim/devices/")
	if _, err := s.list(t, "devices", `{}`); !netbox.Forbidden(err) {
		t.Errorf("got %v, want a missing permission", err)
	}
	fake.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		_, _ = w.Write([]byte(`{"login": "required"}`))
		return true
	})
	if _, err := s.list(t, "sites", `{}`); err == nil || !strings.Contains(err.Error(), "NETBOX_URL") {
		t.Errorf("got %v, want advice on the address", err)
	}
}

// Whatever the arguments, Read refuses them or sends only what the catalog lists.
func FuzzRead(f *testing.F) {
	fake := netboxtest.NewServer(f)
	s := open(f, fake.Client(f))
	devices, _ := s.catalog.Table("devices")
	for _, seed := range []string{`{"name__ic": ["a", 1]}`, `{"__": null}`, `{"name__": "x"}`, `{"fields": {}, "ordering": [[]]}`, `{"cf_tier__gte": "1"}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var args map[string]any
		if json.Unmarshal([]byte(text), &args) != nil || strings.Contains(text, "regex") { // the fake trusts patterns
			return
		}
		fake.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
			for name, values := range r.URL.Query() {
				if !devices.HasFilter(name) && !slices.Contains([]string{"limit", "offset", "fields", "ordering", "brief"}, name) || strings.TrimSpace(values[0]) == "" {
					t.Errorf("sent %s", r.URL)
				}
			}
			return false
		})
		if r, err := rest.List(s.catalog, devices).Read(t.Context(), s.client, args); err == nil {
			r.Display()
		}
	})
}
