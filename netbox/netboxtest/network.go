package netboxtest

import (
	"fmt"
	"strings"
)

// Secret is the value of every secret field in a [Server].
const Secret = "synthetic-secret"

// network builds the fake's tables. Sites Albany, Boston and Camden each have
// a router and three switches; Camden's router is offline and Dover is empty.
func network() map[string]*table {
	tables := map[string]*table{}
	define := func(path, model string, fields ...field) func(values ...any) int {
		t := &table{path: path, model: model, fields: append([]field{{name: "id", kind: "integer"}}, fields...)}
		tables[path] = t
		return func(values ...any) int {
			o := row{"id": len(t.rows) + 1}
			for i, v := range values {
				o[fields[i].name] = v
			}
			t.rows = append(t.rows, o)
			return len(t.rows)
		}
	}
	text := func(name string) field { return field{name: name, kind: "string"} }
	name, slug := text("name"), text("slug")
	status := field{name: "status", kind: "string", choices: []string{"active", "offline", "planned"}}

	region := define("dcim/regions/", "Region", name, slug, field{name: "parent", ref: "Region", nullable: true})
	site := define("dcim/sites/", "Site", name, slug, status, field{name: "region", ref: "Region", nullable: true})
	role := define("dcim/device-roles/", "DeviceRole", name, slug)
	device := define("dcim/devices/", "Device", name, field{name: "site", ref: "Site"}, field{name: "role", ref: "DeviceRole"},
		status, text("serial"), field{name: "tags", kind: "tags"}, field{name: "custom_fields"}, field{name: "config_context"},
		field{name: "created", kind: "time"})
	iface := define("dcim/interfaces/", "Interface", field{name: "device", ref: "Device"}, name,
		field{name: "enabled", kind: "boolean"}, field{name: "mtu", kind: "integer", nullable: true})
	define("virtualization/interfaces/", "VMInterface", name)
	address := define("ipam/ip-addresses/", "IPAddress", text("address"), text("assigned_object_type"),
		field{name: "assigned_object_id", kind: "integer", nullable: true}, field{name: "assigned_object"})
	prefix := define("ipam/prefixes/", "Prefix", text("prefix"))

	region("America", "america", nil)
	region("New York", "new-york", 1)
	region("New England", "new-england", 1)
	role("Router", "router")
	role("Switch", "switch")
	prefix("10.0.0.0/8")
	for s, city := range []string{"Albany", "Boston", "Camden"} {
		lower := strings.ToLower(city)
		siteID := site(city, lower, "active", []int{2, 3, 1}[s])
		prefix(fmt.Sprintf("10.%d.0.0/24", siteID))
		for d, host := range []string{"rtr1", "sw1", "sw2", "sw3"} {
			n := 4*s + d + 1
			state, serial, tags := "active", fmt.Sprintf("SN%03d", n), []string{}
			if city == "Camden" && d == 0 {
				state = "offline"
			}
			if d == 3 {
				serial, tags = "", []string{"spare"}
			}
			deviceID := device(lower+"-"+host, siteID, min(d+1, 2), state, serial, tags,
				row{"tier": n % 3, "admin_password": Secret}, row{"snmp": Secret}, fmt.Sprintf("2026-01-%02dT12:00:00Z", n))
			for i, mtu := range []any{1500, 9000, 1500, nil} {
				id := iface(deviceID, fmt.Sprint("eth", i), i != 3, mtu)
				if i == 0 {
					address(fmt.Sprintf("10.%d.0.%d/24", siteID, d+1), "dcim.interface", id)
				}
			}
		}
	}
	site("Dover", "dover", "planned", nil)

	define("wireless/wireless-lans/", "WirelessLAN", text("ssid"), text("auth_psk"))("staff", Secret)
	define("core/object-changes/", "ObjectChange", field{name: "time", kind: "time"}, text("object_repr"), field{name: "postchange_data"})(
		"2026-02-01T09:30:00.250000-05:00", "staff", row{"ssid": "staff", "auth_psk": Secret, "data": row{"snmp": Secret}})
	define("users/tokens/", "Token", text("key"))(Secret)
	define("plugins/lab/sites/", "LabSite", name)("bench")
	custom := define("extras/custom-fields/", "CustomField", name, field{name: "type", kind: "string", choices: []string{"text", "integer"}},
		field{name: "object_types"})
	custom("tier", "integer", []string{"dcim.device"})
	custom("admin_password", "text", []string{"dcim.device"})
	return tables
}
