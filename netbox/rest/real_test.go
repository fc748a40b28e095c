//go:build real

package rest_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ferrule/ferrule/netbox"
	"github.com/ferrule/ferrule/netbox/netboxtest"
	"github.com/ferrule/ferrule/netbox/rest"
)

func TestRealEndpoints(t *testing.T) {
	s := open(t, netboxtest.Small.Client(t))
	t.Run("filters", s.testFilters)
	t.Run("free addresses are not reserved", s.testFreeAddresses)
	t.Run("every operation", s.testEveryOperation)
}

func (s *server) testFilters(t *testing.T) {
	t.Run("refused", func(t *testing.T) {
		for _, c := range []struct{ table, args, want string }{
			{"devices", `{"site__name": "Albany"}`, "use site with a whole slug"},
			{"interfaces", `{"device__site_id": 1}`, "there is site_id"},
			{"devices", `{"name__icontains": "rtr"}`, "use name__ic"},
			{"devices", `{"id__in": [1, 2]}`, "give id a list"},
			{"devices", `{"rack": "R103"}`, "use rack_id"},
			{"devices", `{"device_role": "router"}`, `did you mean "role"`},
			{"ip_addresses", `{"site_id": 1}`, "the filters are: address,"},
			{"sites", `{"tags": "critical"}`, `did you mean "tag"`},
			{"devices", `{"site__ic": "alb"}`, "use site with a whole slug"},
			{"devices", `{"platform__empty": true}`, `platform_id: ["null"]`},
			{"devices", `{"name": ""}`, "name__empty"},
			{"devices", `{"id": []}`, "empty list"},
			{"devices", `{"support_tier": "gold"}`, "use cf_support_tier"},
			{"devices", `{"cf_nosuch": 1}`, "cf_support_tier"},
			{"devices", `{"cf_support_tier": "golden"}`, `did you mean "gold"`},
			{"devices", `{"site": "Albany"}`, "not one of the available choices; site takes a slug, such as albany"},
			{"devices", `{"status": "activ"}`, `did you mean "active"`},
			{"devices", `{"site_id": 99999}`, "99999 is not one of the available choices"},
			{"ip_addresses", `{"parent": "garbage"}`, "whole address or prefix"},
			{"object_changes", `{"changed_object_type": "device"}`, `did you mean "dcim.device"`},
			{"devices", `{"ordering": "primary_ip"}`, "cannot order by"},
		} {
			if _, err := s.list(t, c.table, c.args); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s %s: got %v, want %q", c.table, c.args, err, c.want)
			}
		}
	})

	t.Run("corrected", func(t *testing.T) {
		for _, c := range []struct{ table, odd, plain string }{
			{"devices", `{"has_primary_ip": "yes"}`, `{"has_primary_ip": true}`},
			{"interfaces", `{"cabled": 1}`, `{"cabled": true}`},
			{"devices", `{"status": "Active"}`, `{"status": "active"}`},
			{"devices", `{"platform": null}`, `{"platform_id": ["null"]}`},
			{"object_changes", `{"changed_object_type": "devices"}`, `{"changed_object_type": "dcim.device"}`},
		} {
			if got, want, all := s.count(t, c.table, c.odd), s.count(t, c.table, c.plain), s.count(t, c.table, `{}`); got != want || got == 0 || got == all {
				t.Errorf("%s %s: %d of %d, want %d", c.table, c.odd, got, all, want)
			}
		}
	})

	if n := s.count(t, "devices", `{"cf_warranty_end__lt": "1990-01-01"}`); n != 0 {
		t.Errorf("%d devices with no warranty date count as before 1990", n)
	}

	// The schema omits custom fields, so their filters are the catalog's own claim.
	t.Run("custom fields", func(t *testing.T) {
		for _, table := range s.catalog.Tables {
			for _, p := range table.Filters {
				if !strings.HasPrefix(p.Name, "cf_") {
					continue
				}
				all, value := s.count(t, table.Name, `{}`), s.someValue(t, table, p.Name)
				for _, lookup := range append([]string{""}, p.Lookups...) {
					name := strings.TrimSuffix(p.Name+"__"+lookup, "__")
					probes := []string{value} // one at least must leave some objects out
					if lookup == "empty" || p.Type == "boolean" {
						probes = []string{"true", "false"}
					}
					if !slices.ContainsFunc(probes, func(value string) bool {
						r, err := s.list(t, table.Name, fmt.Sprintf(`{%q: %q, "limit": 1, "fields": "id"}`, name, value))
						return err == nil && r.Total < all
					}) {
						t.Errorf("%s: %s is accepted, and NetBox ignores it", table.Name, name)
					}
				}
			}
		}
	})

	t.Run("ordering", func(t *testing.T) {
		for _, name := range []string{"prefixes", "devices"} {
			table, _ := s.catalog.Table(name)
			all, err := s.client.Page(t.Context(), table.Path, map[string][]string{"limit": {"40"}})
			if err != nil {
				t.Fatal(err)
			}
			for _, c := range table.Columns {
				if !slices.ContainsFunc(all.Objects, func(o netbox.Object) bool { return c.Value(o) != c.Value(all.Objects[0]) }) {
					continue // any order would do
				}
				up, err := s.list(t, name, fmt.Sprintf(`{"ordering": %q, "fields": "id", "limit": 100}`, c.Field))
				if err != nil && strings.Contains(err.Error(), "cannot order") {
					continue
				}
				down, err := s.list(t, name, fmt.Sprintf(`{"ordering": "-%s", "fields": "id", "limit": 100}`, c.Field))
				if err != nil || fmt.Sprint(up.Items) == fmt.Sprint(down.Items) {
					t.Errorf("%s: ordering by %s is accepted, and NetBox ignores it (%v)", name, c.Field, err)
				}
			}
		}
	})
}

func (s *server) someValue(t *testing.T, table *netbox.Table, column string) string {
	objects, err := s.client.All(t.Context(), table, map[string][]string{"fields": {"id,custom_fields"}})
	if err != nil {
		t.Fatal(err)
	}
	for _, o := range objects {
		if v := table.Column(column).Value(o); v != nil {
			return fmt.Sprint(v)
		}
	}
	t.Fatalf("no %s has a %s", table.Name, column)
	return ""
}

func (s *server) testFreeAddresses(t *testing.T) {
	ranges, err := s.list(t, "ip_ranges", `{"status": "reserved", "mark_populated": false, "limit": 1}`)
	if err != nil || len(ranges.Items) == 0 {
		t.Fatalf("no reserved range: %v", err)
	}
	start := ranges.Items[0].(netbox.Object)["start_address"].(string)
	prefixes, err := s.list(t, "prefixes", fmt.Sprintf(`{"prefix": %q}`, start))
	if err != nil || len(prefixes.Items) != 1 {
		t.Fatalf("no one prefix for %s: %v", start, err)
	}
	id := netbox.ID(prefixes.Items[0].(netbox.Object))
	raw, err := s.client.Get(t.Context(), fmt.Sprintf("ipam/prefixes/%d/available-ips/", id), map[string][]string{"limit": {"1000"}})
	if err != nil || !strings.Contains(fmt.Sprint(raw), start) {
		t.Fatalf("NetBox no longer offers %s (%v)", start, err)
	}
	for offset, total := 0, 1; offset < total; offset += rest.MaxLimit {
		r, err := s.endpoint(t, "ipam/prefixes/{id}/available-ips/").Read(t.Context(), s.client, map[string]any{"id": id, "offset": offset, "limit": rest.MaxLimit})
		if err != nil || len(r.Items) == 0 || strings.Contains(fmt.Sprint(r.Items), start) {
			t.Fatalf("from offset %d: got %v, %v; want addresses other than %s", offset, r, err, start)
		}
		total = r.Total
	}
}

// Every operation gives an answer with no secret in it, or NetBox's own refusal.
func (s *server) testEveryOperation(t *testing.T) {
	endpoints, firstID, answered := rest.Endpoints(s.catalog), map[string]int64{}, 0
	for _, e := range endpoints {
		args := map[string]any{"limit": 2}
		if list, _, below := strings.Cut(e.Path, "{"); below && firstID[list] == 0 {
			continue
		} else if below {
			args["id"] = firstID[list]
		} else if e.Path == "dcim/connected-device/" {
			continue
		}
		r, err := e.Read(t.Context(), s.client, args)
		if netbox.Forbidden(err) {
			continue
		} else if err != nil {
			t.Errorf("%s: %v", e.Path, err)
			continue
		}
		answered++
		if len(r.Items) > 0 && e.Table != nil {
			firstID[e.Path] = netbox.ID(r.Items[0].(netbox.Object))
		}
		if data, _ := json.Marshal(r.Items); strings.Contains(fmt.Sprint(string(data), r.Display().Table), "PLANTED-SECRET") || !json.Valid(e.Schema()) {
			t.Errorf("%s: a secret, or a malformed schema", e.Path)
		}
	}
	if len(endpoints) < 290 || answered < 180 {
		t.Errorf("%d of %d operations answered", answered, len(endpoints))
	}
}

// BenchmarkRealDefinitions times what the generated tools add to start-up.
func BenchmarkRealDefinitions(b *testing.B) {
	s := open(b, netboxtest.Small.Client(b))
	for b.Loop() {
		for _, e := range rest.Endpoints(s.catalog) {
			_, _, _, _ = e.Name(), e.Category(), e.Description(), e.Schema()
		}
	}
}
