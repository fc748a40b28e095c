//go:build real

package toolset_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/ferrule/ferrule/netbox/cabling"
	"github.com/ferrule/ferrule/netbox/netboxtest"
	"github.com/ferrule/ferrule/netbox/query"
	"github.com/ferrule/ferrule/netbox/toolset"
)

func TestRealAnalysis(t *testing.T) {
	client := netboxtest.Small.Client(t)
	db := query.Live(client)
	c := &caller{TB: t, set: toolset.New(db)}
	checkAnalysis(c)

	get := func(path string, q url.Values) gjson.Result {
		t.Helper()
		body, err := client.Get(t.Context(), path, q)
		if err != nil {
			t.Fatal(err)
		}
		data, _ := json.Marshal(body)
		return gjson.ParseBytes(data)
	}

	// Every cable of every path is the one that NetBox's own tracer takes.
	for _, device := range []string{"alb-rtr01", "alb-sw02"} {
		trace, err := cabling.Follow(t.Context(), db, cabling.Target{Kind: "device", Name: device})
		if err != nil || len(trace.Paths) == 0 {
			t.Fatal(device, err)
		}
		for _, path := range trace.Paths {
			endpoint := map[string]string{"dcim.interface": "interfaces", "dcim.consoleport": "console-ports", "dcim.powerport": "power-ports"}[path.From.Type]
			var got, want []int64
			for _, hop := range path.Hops {
				got = append(got, hop.Cable.ID)
			}
			for _, id := range get(fmt.Sprintf("dcim/%s/%d/trace/", endpoint, path.From.ID), nil).Get("#.1.id").Array() {
				want = append(want, id.Int())
			}
			if !slices.Equal(got, want) {
				t.Errorf("%s: cables %v, and in NetBox %v", path.From, got, want)
			}
		}
	}

	for _, free := range []struct{ what, prefix, endpoint, field string }{
		{"prefixes", "10.1.0.0/19", "available-prefixes", "prefix"},
		{"addresses", "10.1.4.0/24", "available-ips", "address"}, // it has no reserved range, in which we would differ
	} {
		id := get("ipam/prefixes/", url.Values{"prefix": {free.prefix}}).Get("results.0.id")
		var want []string
		for _, value := range get(fmt.Sprintf("ipam/prefixes/%s/%s/", id, free.endpoint), nil).Get("#." + free.field).Array() {
			want = append(want, value.Str)
		}
		input := fmt.Sprintf(`{"what": %q, "prefix": %q, "count": %d}`, free.what, free.prefix, len(want))
		if c.expect("netbox_free", input, free.field+"\n"+strings.Join(want, "\n")); len(want) == 0 {
			t.Errorf("NetBox has no %s", free.endpoint)
		}
	}
}

// TestRealDemoQuestions takes the questions about NetBox's demo data that SQL
// cannot answer. Package query's test takes the rest.
func TestRealDemoQuestions(t *testing.T) {
	c := &caller{TB: t, set: toolset.New(query.Live(netboxtest.Demo.Client(t)))}
	questions, err := os.ReadFile(filepath.Join(os.Getenv("FERRULE_TEST_DATA"), "netbox", "demo-questions.json"))
	if err != nil {
		t.Fatal(err)
	}
	answer := func(id string) []gjson.Result { return gjson.GetBytes(questions, `#(id=="`+id+`").answer`).Array() }

	next := answer("q33")
	c.expect("netbox_free", `{"what": "addresses", "prefix": "172.17.0.0/24", "vrf": "Bravo", "count": 3}`,
		fmt.Sprintf("address\n%s/24\n%s/24\n%s/24", next[0].Get("address"), next[1].Get("address"), next[2].Get("address")))

	n := answer("q35")[0]
	c.expect("netbox_free", `{"what": "addresses", "prefix": "192.168.0.0/22", "vrf": "global"}`,
		fmt.Sprintf("%s free of %s usable: %s recorded, %s more", n.Get("free"), n.Get("usable"), n.Get("recorded"), n.Get("in_reserved_ranges")))

	far := answer("q37")[0]
	c.expect("netbox_trace", `{"name": "ncsu117-distswitch1", "port": "xe-0/0/0"}`, "1 row.", fmt.Sprintf("|xe-0/0/0|%s|%s|", far.Get("device"), far.Get("interface")))

	links, impact := answer("q39"), c.text("netbox_impact", `{"kind": "circuit", "name": "319031"}`)
	for _, l := range links {
		a, b := fmt.Sprint(l.Get("a_device"), " ", l.Get("a_interface")), fmt.Sprint(l.Get("b_device"), " ", l.Get("b_interface"))
		row := func(from, to string) string {
			return "link down|" + strings.Replace(from, " ", "|", 1) + "|" + to + "|"
		}
		if !strings.Contains(impact, row(a, b)) && !strings.Contains(impact, row(b, a)) {
			t.Errorf("no link from %s to %s in:\n%s", a, b, impact)
		}
	}
	if got := strings.Count(impact, "link down|"); got != len(links) || got == 0 {
		t.Errorf("%d links go down, want %d:\n%s", got, len(links), impact)
	}
}
