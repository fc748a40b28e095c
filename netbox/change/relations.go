package change

import (
	"path"
	"slices"
	"strings"

	"github.com/ferrule/ferrule/netbox"
)

// An effect is what deleting an object does to one that refers to it.
type effect string

const (
	taken   effect = "taken"   // it is deleted too
	cleared effect = "cleared" // it loses the reference
	blocks  effect = "blocks"  // NetBox refuses the delete
	unsure  effect = "unsure"  // a plugin's: any of those
)

// The API has no dry run and its schema does not say what a delete does, so
// these follow NetBox's models. The first pattern to match table.field decides,
// and a reference that matches none blocks the delete.
var effects = []struct {
	effect   effect
	patterns string
}{
	{blocks, "*interfaces.parent interface_templates.parent"},
	{taken, `*_ports.device *_ports.module interfaces.device interfaces.module power_outlets.device power_outlets.module
		cooling_intakes.device cooling_intakes.module cooling_outflows.device cooling_outflows.module
		*_bays.device *_bays.module inventory_items.device modules.device modules.module_bay
		*_templates.device_type *_templates.module_type *.parent locations.site rack_reservations.rack
		cable_terminations.cable circuit_terminations.circuit circuit_group_assignments.group
		virtual_circuit_terminations.* fhrp_group_assignments.group vlan_translation_rules.policy
		virtual_disks.virtual_machine virtualization_interfaces.virtual_machine
		l2vpn_terminations.l2vpn tunnel_terminations.tunnel data_files.source tagged_objects.tag
		bookmarks.user notifications.user subscriptions.user`},
	{cleared, `*.primary_ip4 *.primary_ip6 *.oob_ip *.primary_mac_address *.nat_inside *.bridge *.lag *.untagged_vlan
		*interfaces.qinq_svlan *interfaces.vrf *.platform *.default_platform *.data_file *.power_port
		*.cooling_intake *.cooling_outflow cables.bundle devices.cluster devices.virtual_chassis
		device_bays.installed_device racks.location sites.group sites.region tenants.group wireless_lans.group
		asns.role ip_ranges.role prefixes.role vlans.role journal_entries.created_by saved_filters.user table_configs.user`},
}

const (
	anyInterface = "interfaces virtualization_interfaces"
	anyPlace     = "regions site_groups sites locations"
	anyPort      = "interfaces *_ports power_outlets"
)

// holders lists, for each table with a generic reference, the tables whose
// objects take its rows with them.
var holders = map[string]string{
	"cable_terminations":        anyPort + " power_feeds circuit_terminations",
	"circuit_group_assignments": "circuits virtual_circuits",
	"circuit_terminations":      anyPlace,
	"clusters":                  anyPlace,
	"contact_assignments":       "*",
	"event_rules":               "webhooks notification_groups",
	"fhrp_group_assignments":    anyInterface,
	"image_attachments":         "*",
	"inventory_items":           anyPort,
	"ip_addresses":              anyInterface + " fhrp_groups",
	"journal_entries":           "*",
	"l2vpn_terminations":        anyInterface + " vlans",
	"mac_addresses":             anyInterface,
	"prefixes":                  anyPlace,
	"services":                  "devices virtual_machines fhrp_groups",
	"tunnel_terminations":       anyInterface,
	"vlan_groups":               anyPlace + " racks rack_groups clusters cluster_groups",
	"wireless_lans":             anyPlace,
}

func matchesAny(patterns, name string) bool {
	return slices.ContainsFunc(strings.Fields(patterns), func(pattern string) bool {
		ok, _ := path.Match(pattern, name) // the patterns are constant
		return ok
	})
}

// A relation is one way for a table's rows to refer to another table.
type relation struct {
	table   *netbox.Table
	column  *netbox.Column
	generic string // its name, if a type goes with the id
	effect  effect
}

// field returns the name that sets use for the reference.
func (r relation) field() string {
	if r.column.Custom {
		return r.column.Name
	}
	return r.column.Field
}

// filter returns the parameter that narrows a read to the rows that refer to
// given ids, or "" if the whole table must be read.
func (r relation) filter(target *netbox.Table) string {
	names := []string{r.column.Name, strings.TrimSuffix(r.column.Field, "s") + "_id"}
	if target.Name == "vlans" {
		names = append(names, "vlan_id") // tagged or untagged
	}
	for _, name := range names {
		if p := r.table.Filter(name); p != nil && p.Type == "integer" || p != nil && strings.HasSuffix(name, "_id") {
			return name
		}
	}
	return ""
}

// relationsTo returns the ways in which anything can refer to target.
func relationsTo(cat *netbox.Catalog, target *netbox.Table) (relations []relation) {
	for _, t := range cat.Tables {
		for _, c := range t.Columns {
			r := relation{table: t, column: c}
			name, isID := strings.CutSuffix(c.Name, "_id")
			switch {
			case isID && c.Kind != netbox.KindRef && t.Column(name+"_type") != nil:
				if r.generic = name; t.Plugin() {
					r.effect = unsure
				} else if matchesAny(holders[t.Name], target.Name) {
					r.effect = taken
				}
			case c.Ref == target.Name && c.Name != "tags": // tagged_objects has those
				r.effect = effectOf(t, c)
			}
			if r.effect != "" {
				relations = append(relations, r)
			}
		}
	}
	return relations
}

// effectOf returns "" for a column that only mirrors another relation.
func effectOf(t *netbox.Table, c *netbox.Column) effect {
	e := blocks
	for _, rule := range slices.Backward(effects) {
		if matchesAny(rule.patterns, t.Name+"."+c.Field) {
			e = rule.effect
		}
	}
	writable := c.Custom || slices.ContainsFunc(t.Inputs, func(in netbox.Input) bool { return in.Name == c.Field })
	switch {
	case !writable && (e != taken || t.Plugin()):
		return ""
	case c.Custom, c.Kind == netbox.KindList:
		return cleared
	case t.Plugin():
		return unsure
	}
	return e
}
