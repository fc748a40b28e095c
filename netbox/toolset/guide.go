package toolset

import (
	"context"
	_ "embed" // for the guide
	"errors"
	"fmt"
	"strings"

	"github.com/ferrule/ferrule/netbox"
	"github.com/ferrule/ferrule/netbox/query"
)

//go:embed guide.md
var guideText string

// mainTables is what most questions need. A column or table that the server
// lacks is left out, and one marked * is shown with its choices.
const mainTables = `regions name slug parent_id
sites name slug status* region_id group_id tenant_id facility physical_address
locations name site_id parent_id
racks name site_id location_id status* role_id u_height
manufacturers name slug
device_types model slug manufacturer_id u_height
device_roles name slug
platforms name slug
devices name status* site_id location_id rack_id position role_id device_type_id platform_id tenant_id serial asset_tag primary_ip4_id primary_ip6_id virtual_chassis_id cluster_id
interfaces device_id name type enabled mtu speed mac_address mgmt_only mode* untagged_vlan_id tagged_vlans lag_id vrf_id cable_id
front_ports device_id name cable_id
rear_ports device_id name cable_id
power_ports device_id name cable_id allocated_draw
power_outlets device_id name cable_id
power_feeds name power_panel_id rack_id cable_id
cables type status* label length length_unit
cable_terminations cable_id cable_end* termination_type termination_id
vrfs name rd tenant_id
prefixes prefix status* vrf_id vlan_id role_id tenant_id site_id scope_type scope_id
ip_ranges start_address end_address size status vrf_id
ip_addresses address status* role vrf_id dns_name tenant_id assigned_object_type assigned_object_id
vlans vid name status site_id group_id role_id
providers name slug
circuit_types name slug
circuits cid provider_id type_id status* commit_rate tenant_id
circuit_terminations circuit_id term_side* site_id termination_type termination_id cable_id
clusters name type_id
virtual_machines name status* site_id cluster_id role_id platform_id tenant_id vcpus memory disk primary_ip4_id
virtualization_interfaces virtual_machine_id name enabled
tenants name slug group_id
contacts name phone email
contact_assignments object_type object_id contact_id role_id priority
object_changes time user_name action* changed_object_type changed_object_id object_repr prechange_data postchange_data`

// Bytes that a server's own names may add, which keep the prompt small.
const (
	maxCustomBytes = 1500
	maxRoleBytes   = 700
)

// guide returns the part of the system prompt that describes this NetBox.
func guide(ctx context.Context, db *query.DB, cat *netbox.Catalog) (string, error) {
	var b strings.Builder
	b.WriteString(guideText)
	fmt.Fprintf(&b, "\nMain tables of NetBox %s, with some of their columns. netbox_describe has the rest, and all %d tables.\n", cat.Version, len(cat.Tables))
	room := maxCustomBytes
	for line := range strings.Lines(mainTables) {
		names := strings.Fields(line)
		t, err := cat.Table(names[0])
		if err != nil {
			continue
		}
		var columns []string
		for _, name := range names[1:] {
			name, withChoices := strings.CutSuffix(name, "*")
			if c := t.Column(name); c != nil && withChoices {
				columns = append(columns, name+choices(c, 8))
			} else if c != nil {
				columns = append(columns, name)
			}
		}
		for _, c := range t.Columns {
			if text := c.Name + choices(c, 5); c.Custom && len(text) < room {
				columns, room = append(columns, text), room-len(text)-1
			}
		}
		fmt.Fprintf(&b, "%s: %s\n", t.Name, strings.Join(columns, " "))
	}

	// Most questions name a role, and a wrong guess at one looks like an answer.
	roles, err := db.Query(ctx, "SELECT group_concat(slug, ' ' ORDER BY slug) FROM device_roles", nil)
	if _, absent := errors.AsType[*query.StatementError](err); absent || netbox.Forbidden(err) {
		return b.String(), nil
	} else if err != nil {
		return "", err
	}
	if slugs, ok := roles.Rows[0][0].(string); ok && len(slugs) <= maxRoleBytes {
		fmt.Fprintf(&b, "\nEvery device_roles.slug: %s\n", slugs)
	}
	return b.String(), nil
}
