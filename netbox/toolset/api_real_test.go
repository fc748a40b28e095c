//go:build real

package toolset_test

import (
	"testing"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/netbox/netboxtest"
	"github.com/ferrule/ferrule/netbox/query"
	"github.com/ferrule/ferrule/netbox/toolset"
)

func TestRealAPITools(t *testing.T) {
	db := query.Live(netboxtest.Small.Client(t))
	c := &caller{TB: t, set: toolset.New(db)}
	checkSearchAndHistory(c)
	checkMCPList(&caller{TB: t, set: toolset.New(db).ForMCP()})
	c.expect("netbox_get_changelogs", `{"filters": {"changed_object_type": "wireless.wirelesslan"}}`, `"ssid":"Staff"`, "not PLANTED")
	c.expect("netbox_get_object_by_id", `{"object_type": "dcim.device", "object_id": 99999}`, "No Device matches the given query")

	for words, want := range map[string]string{
		"list devices": "netbox_dcim_devices_list", "list ip addresses": "netbox_ipam_ip_addresses_list", "list vpn tunnels": "netbox_vpn_tunnels_list",
	} {
		if got := ferrule.SearchTools(c.tools(), words)[0]; got.Name != want {
			t.Errorf("%q finds %s", words, got.Name)
		}
	}
	for _, tool := range c.tools() {
		if size := len(tool.Description) + len(tool.Schema); size > 3500 {
			t.Errorf("%s takes %d bytes", tool.Name, size)
		}
	}

	limited, err := db.WithToken(netboxtest.Small.Env(t, "NETBOX_LIMITED_TOKEN"))
	if err != nil {
		t.Fatal(err)
	}
	c.set = toolset.New(limited)
	c.expect("netbox_search_objects", `{"query": "zzz", "object_types": ["dcim.site", "ipam.prefix"]}`,
		`{"dcim.site":[]}`, "Not searched: prefixes (this token has no permission)")
	c.expect("netbox_search", `{"query": "zzz", "types": ["prefixes"]}`, "error: ", "403")
	c.expect("netbox_history", `{}`, "error: ", "403")
}
