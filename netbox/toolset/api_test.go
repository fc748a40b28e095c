package toolset_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/netbox/netboxtest"
	"github.com/ferrule/ferrule/netbox/query"
	"github.com/ferrule/ferrule/netbox/sample"
	"github.com/ferrule/ferrule/netbox/toolset"
)

// A caller uses a toolset as one session would.
type caller struct {
	testing.TB
	set   ferrule.Toolset
	scope ferrule.Scope
}

func onSample(t testing.TB) *toolset.Toolset {
	db, err := sample.Open()
	if err != nil {
		t.Fatal(err)
	}
	return toolset.New(db)
}

func (c *caller) tools() []*ferrule.Tool {
	c.Helper()
	tools, err := c.set.Tools(c.Context(), ferrule.Principal{})
	if err != nil {
		c.Fatal(err)
	}
	return tools
}

// text returns what the model would read, with a failure marked.
func (c *caller) text(name, input string) string {
	c.Helper()
	tools := c.tools()
	tools = append(tools, ferrule.Fold(tools)...)
	i := slices.IndexFunc(tools, func(t *ferrule.Tool) bool { return t.Name == name })
	if i < 0 {
		c.Fatalf("no tool %s", name)
	}
	out, err := tools[i].Invoke(c.Context(), ferrule.Call{Input: json.RawMessage(input), Scope: &c.scope})
	if err != nil {
		return "error: " + err.Error()
	}
	return llm.TextOf(out.Blocks)
}

// expect checks for each of the parts, and against each that starts with "not ".
func (c *caller) expect(name, input string, parts ...string) {
	c.Helper()
	got := c.text(name, input)
	for _, part := range parts {
		if text, against := strings.CutPrefix(part, "not "); strings.Contains(got, text) == against {
			c.Errorf("%s %s: want %q in:\n%.2000s", name, input, part, got)
		}
	}
}

func TestGeneratedTools(t *testing.T) {
	c := &caller{TB: t, set: toolset.New(query.Live(netboxtest.NewServer(t).Client(t)))}
	search := ferrule.Fold(c.tools())
	if index := search[len(search)-2].Description; !strings.Contains(index, "DCIM (10)") || !strings.Contains(index, "lab plugin (2)") {
		t.Errorf("the index is %q", index)
	}
	c.expect("ToolSearch", `{"query": "list devices", "max_results": 1}`, "netbox_dcim_devices_list:", `"cf_tier":{"type":["integer","array"]}`, `not "name__ic"`)
	c.expect("netbox_dcim_devices_list", `{"site_id": 1, "name__ic": "SW", "limit": 2, "fields": ["name", "status"]}`,
		"✓ devices: 1 to 2 of 3. Continue from offset 2, or add a filter.\nname|status\nalbany-sw1|active\nalbany-sw2|active")
	c.expect("netbox_dcim_devices_list", `{"name": "nosuch"}`, "○ No devices match")
	c.expect("netbox_dcim_devices_list", `{"site": "albany"}`, "error: ", "site_id")
	c.expect("netbox_dcim_devices_retrieve", `{"id": 1}`, "site|Site 1 #1", "tier=1", "not "+netboxtest.Secret)
	c.expect("netbox_plugins_lab_sites_list", `{}`, "1|bench")
}

func TestOfficialTools(t *testing.T) {
	srv := netboxtest.NewServer(t)
	c := &caller{TB: t, set: toolset.New(query.Live(srv.Client(t)))}
	c.expect("netbox_get_objects", `{"object_type": "dcim.device", "filters": {"id": [1, 2]}, "fields": ["id"], "ordering": "-id", "brief": false}`,
		`{"count":2,"next":null,"previous":null,"results":[{"id":2},{"id":1}]}`)
	c.expect("netbox_get_objects", `{"object_type": "dcim.device", "filters": {}, "fields": null, "ordering": null}`,
		`"count":12,"next":"`+srv.URL+`/api/dcim/devices/?limit=5&offset=5"`, "not "+netboxtest.Secret)
	c.expect("netbox_get_objects", `{"object_type": "dcim.device", "filters": {"name": "nosuch"}}`, `"results":[]`)
	c.expect("netbox_get_objects", `{"object_type": "dcim.device", "site_id": 1}`, "error: ", "site_id")
	c.expect("netbox_get_objects", `{"object_type": "dcim.devcie"}`, `did you mean "dcim.device"`)
	c.expect("netbox_get_objects", `{"object_type": "netbox_lab.labsite"}`, `"bench"`)
	c.expect("netbox_get_objects", `{"object_type": "users.token"}`, "error: no object type")
	c.expect("netbox_get_object_by_id", `{"object_type": "dcim.site", "object_id": 2, "fields": ["name"]}`, `{"name":"Boston"}`)
	c.expect("netbox_get_changelogs", `{"filters": {"limit": 1}}`, `"count":1`, `"ssid":"staff"`, "not "+netboxtest.Secret)

	c = &caller{TB: t, set: onSample(t)}
	c.expect("netbox_get_objects", `{"object_type": "dcim.device"}`, "error: this tool needs live NetBox")
	c.expect("netbox_search_objects", `{"query": "CICZ543", "object_types": ["dcim.device", "dcim.site"], "fields": ["id", "serial"]}`,
		`{"dcim.device":[{"id":16,"serial":"CICZ543KX2J"}],"dcim.site":[]}`, "From a snapshot")
}

// checkSearchAndHistory holds for the small generated network, live or as the sample.
func checkSearchAndHistory(c *caller) {
	const search, history = "netbox_search", "netbox_history"
	c.expect(search, `{"query": "cicz543"}`, "✓ 1 found", "devices|16|alb-ap01 (AT-100016)|Albany #1|serial: CICZ543KX2J")
	for _, mac := range []string{"02fe.007d.c219", "02-FE-00-7D-C2-19", "dc219", "7d:c2:19"} {
		c.expect(search, `{"query": "`+mac+`", "types": ["mac_addresses"]}`, "02:FE:00:7D:C2:19|fra-srv04 iDRAC #1507")
	}
	c.expect(search, `{"query": "10.0.64.1", "types": ["ip_addresses", "prefixes"]}`, "|10.0.64.1/24|", "|10.0.64.0/19|Albany #1", "not 10.0.64.13")
	c.expect(search, `{"query": "64.13", "types": ["ip_addresses"]}`, "10.0.64.13/24|alb-ap01 GigabitEthernet0")
	c.expect(search, `{"query": "alb-", "types": ["devices"], "limit": 2}`, "only 2 of 23 devices")
	c.expect(search, `{"query": "%", "types": ["devices"]}`, "○ 0 found")
	c.expect(search, `{"query": " "}`, "error: ")

	c.expect(history, `{"limit": 1}`, "Changes 1 to 1 of 67.", "smf-rtr01 (AT-100239) #239 by noc at 2026-12-28 02:47:42|status: active → failed|Does not boot")
	c.expect(history, `{"offset": 66}`, "Changes 67 to 67 of 67, the last")
	c.expect(history, `{"offset": 100}`, "past the end of 67 changes")
	c.expect(history, `{"name": "SMF-rtr", "user": "NOC", "since": "2026-12-28", "until": "2026-12-28"}`, "✓ 1 change.")
	c.expect(history, `{"type": "devices", "id": 239, "until": "2026-12-28T02:47:41Z", "field": "status"}`, "○ No logged change")
	c.expect(history, `{"type": "dcim.site", "field": "description"}`, `description: "" → Head office`, "not status")
	c.expect(history, `{"action": "deleted"}`, "delete ipam.vlan Event (150)", "group: Albany VLANs #1")
	c.expect(history, `{"type": "wireless_lans"}`, "no difference can be shown", "not PLANTED")
	c.expect(history, `{"device": "smf-rtr01", "limit": 1}`, "status: active → failed")
	port := c.text(history, `{"type": "interfaces", "id": 2745}`)
	_, device, _ := strings.Cut(port, " on ")
	device, _, _ = strings.Cut(device, " ")
	c.expect(history, `{"device": "`+device+`"}`, "GigabitEthernet1/0/35 #2745 on "+device, "Desk 229")
	for input, want := range map[string]string{
		`{"field": "staus"}`: `did you mean "status"`, `{"since": "last week"}`: "such as 24h", `{"id": 3}`: "needs a type",
		`{"type": "devcies"}`: "dcim.device", `{"action": "move"}`: "create, update or delete", `{"device": "nosuch"}`: "no device is named",
	} {
		c.expect(history, input, "error: ", want)
	}
}

func TestSearchAndHistoryOnASnapshot(t *testing.T) {
	checkSearchAndHistory(&caller{TB: t, set: onSample(t)})
}

func TestMCPPagesWhatItCannotShow(t *testing.T) {
	c := &caller{TB: t, set: onSample(t).ForMCP()}
	c.expect("netbox_sql", `{"query": "SELECT id FROM devices LIMIT 15"}`, "15 rows", "not netbox_page")
	c.expect("netbox_sql", `{"query": "SELECT id FROM devices ORDER BY id"}`, "294 rows", "all 294 rows, call netbox_page with result 1 ")
	c.expect("netbox_page", `{"result": 1, "offset": 15}`, "rows 16 to 215 of 294. Continue from offset 215. From a snapshot", "\nid\n16\n17\n")
	c.expect("netbox_page", `{"result": 1, "offset": 292, "limit": 9}`, "rows 293 to 294 of 294, the last.", "\nid\n293\n294")
	c.expect("netbox_page", `{"result": 1, "offset": 294}`, "error: result 1 has 294 rows")
	c.expect("netbox_history", `{"action": "update"}`, "not netbox_page")
	c.expect("netbox_history", `{"action": "delete"}`, "result 2 ")
	c.expect("netbox_page", `{"result": 2}`, "vid: 150")
	(&caller{TB: t, set: c.set}).expect("netbox_page", `{"result": 1}`, "error: result 1 is not among")
	for range 20 {
		c.text("netbox_sql", `{"query": "SELECT id FROM racks"}`)
	}
	c.expect("netbox_page", `{"result": 1}`, "error: result 1 is not among")
}

func checkMCPList(c *caller) {
	var names []string
	size := 0
	for _, t := range ferrule.Fold(c.tools()) {
		entry, _ := json.Marshal(map[string]any{"name": t.Name, "description": t.Description, "inputSchema": t.Schema, "annotations": map[string]bool{"readOnlyHint": true}})
		names, size = append(names, t.Name), size+len(entry)
		if !t.ReadOnly || strings.Contains(t.Description, "person is shown") {
			c.Errorf("%s can write, or promises a display", t.Name)
		}
	}
	c.Logf("%d bytes: %s", size, names)
	for _, name := range []string{"netbox_sql", "netbox_get_objects", "netbox_get_object_by_id", "netbox_get_changelogs", "netbox_search_objects"} {
		if !slices.Contains(names, name) {
			c.Errorf("%s is not listed", name)
		}
	}
	if size >= 14_700 {
		c.Errorf("the list is %d bytes, no less than the official server's", size)
	}
}

func TestMCPListIsSmall(t *testing.T) { checkMCPList(&caller{TB: t, set: onSample(t).ForMCP()}) }

func TestMCPOutlastsAnOutage(t *testing.T) {
	srv := netboxtest.NewServer(t)
	srv.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		fmt.Fprint(w, "<html>Sign in</html>")
		return true
	})
	c := &caller{TB: t, set: toolset.New(query.Live(srv.Client(t))).ForMCP()}
	checkMCPList(c)
	c.expect("netbox_search_objects", `{"query": "a"}`, "error: ", "login page")
	c.expect("ToolSearch", `{"query": "devices"}`, "error: ", "login page")
	srv.Intercept(nil)
	c.expect("CallTool", `{"name": "netbox_dcim_sites_list"}`, "Albany")
}
