package toolset_test

import (
	"encoding/xml"
	"strings"
	"testing"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/netbox/sample/sampletest"
	"github.com/ferrule/ferrule/netbox/toolset"
)

// checkAnalysis holds for the small network, live or as the sample.
func checkAnalysis(c *caller) {
	c.expect("netbox_trace", `{"name": "ALB-SW02"}`, "8 rows", "alb-sw02|TenGigabitEthernet1/1/1|alb-core01|Ethernet5|alb-pp01, alb-pp02|connected")
	c.expect("netbox_trace", `{"name": "alb-rtr01", "port": "nosuch"}`, "error: ", "has no port")
	c.expect("netbox_impact", `{"name": "alb-core01"}`, "link down: 10; has another path: 9")
	c.expect("netbox_impact", `{"name": "R11-A", "kind": "feed"}`, "error: ", "more than one")
	c.expect("netbox_impact", `{"name": "R11-A", "kind": "feed", "site": "Albany"}`, "loses power|alb-core02", "keeps power|alb-core01")

	c.expect("netbox_free", `{"what": "addresses", "prefix": "10.1.0.0/24", "count": 1}`, "215 free of 254", "address\n10.1.0.40/24", "not 10.1.0.41")
	c.expect("netbox_free", `{"what": "prefixes", "prefix": "2001:db8::/32", "length": 64}`, "room for 4294508544", "2001:db8:0:1::/64")
	c.expect("netbox_free", `{"what": "prefixes", "prefix": "10.1.0.0/19", "length": 16}`, "error: ", "from 20 to 32")
	c.expect("netbox_free", `{"what": "prefixes", "prefix": "10.1.0.0/19"}`, "10.1.1.0/24", "10.1.8.0/21")
	c.expect("netbox_free", `{"what": "vlans", "site": "albany"}`, "186 free of 190", "vid\n11\n")
	c.expect("netbox_free", `{"what": "rack_units", "site": "albany"}`, "Albany|R12|42|9.5|38|U1–37, U40")
	c.expect("netbox_free", `{"what": "prefix_usage", "prefix": "10.1.0.0/16"}`, "size\n10.1.16.0/27|global|active|96.7|29|30")
	c.expect("netbox_free", `{"what": "room"}`, "error: ", "rack_units")

	c.expect("netbox_draw", `{"rack": "R12", "site": "albany"}`, "U41      alb-sw02", "Not drawn: 2 devices")
	c.expect("netbox_draw", `{"site": "albany"}`, "19 devices with 29 links")
}

func TestAnalysisTools(t *testing.T) {
	checkAnalysis(&caller{TB: t, set: toolset.New(sampletest.Open(t, ""))})
}

func TestPictures(t *testing.T) {
	set := toolset.New(sampletest.Open(t, `UPDATE devices SET name = '<script>&' WHERE name = 'alb-sw03'`))
	out, err := invoke(t, set, ferrule.Principal{}, "netbox_draw", `{"rack": "R12", "site": "albany"}`)
	if err != nil {
		t.Fatal(err)
	}
	if svg := out.Display.Image.Data; xml.Unmarshal(svg, new(struct{})) != nil || !strings.Contains(string(svg), "&lt;script&gt;&amp;") {
		t.Errorf("a name broke the picture:\n%s", svg)
	}

	out, err = invoke(t, set, ferrule.Principal{}, "netbox_trace", `{"name": "alb-sw02", "port": "TenGigabitEthernet1/1/1"}`)
	if err != nil {
		t.Fatal(err)
	}
	var stops []string
	for _, node := range out.Display.Graph.Nodes {
		stops = append(stops, node.Label)
	}
	if got := strings.Join(stops, " "); got != "alb-sw02 alb-pp01 alb-pp02 alb-core01" || !strings.Contains(out.Display.Note, "snapshot") {
		t.Errorf("drew %s, noted %q", got, out.Display.Note)
	}
}

func TestDrawnPathSaysThatItIsBroken(t *testing.T) {
	set := toolset.New(sampletest.Open(t, `UPDATE cables SET status = 'planned'`))
	out, err := invoke(t, set, ferrule.Principal{}, "netbox_trace", `{"name": "alb-ap01"}`)
	if err != nil {
		t.Fatal(err)
	}
	if d := out.Display; d.Graph == nil || !strings.Contains(d.Note, "alb-ap01 GigabitEthernet0 is inactive") {
		t.Errorf("drew %v, noted %q", d.Graph, d.Note)
	}
}
