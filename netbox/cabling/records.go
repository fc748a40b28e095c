package cabling

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ferrule/ferrule/netbox"
	"github.com/ferrule/ferrule/netbox/internal/lookup"
)

// NetBox's names for the types that cabling joins.
const (
	typeInterface   = "dcim.interface"
	typeFront       = "dcim.frontport"
	typeRear        = "dcim.rearport"
	typeConsole     = "dcim.consoleport"
	typeConsoleLine = "dcim.consoleserverport"
	typeInlet       = "dcim.powerport"
	typeOutlet      = "dcim.poweroutlet"
	typeFeed        = "dcim.powerfeed"
	typeCircuitEnd  = "circuits.circuittermination"

	typeDevice  = "dcim.device"
	typePanel   = "dcim.powerpanel"
	typeCircuit = "circuits.circuit"
	typeNetwork = "circuits.providernetwork"
	typeSite    = "dcim.site"
)

var devicePorts = []string{typeInterface, typeFront, typeRear, typeConsole, typeConsoleLine, typeInlet, typeOutlet}

// A Port is anything that a cable plugs into, a power feed and the end of a
// circuit included.
type Port struct {
	Type      string // such as dcim.interface
	ID        int64
	Name      string
	OwnerType string
	OwnerID   int64
	CableID   int64

	// The rest is set only for the types that have it.
	Positions  int
	Mappings   []Mapping
	InletID    int64 // the power port that feeds an outlet
	Down       bool  // a disabled interface, or a feed that is not active
	Management bool
	Powered    bool // over Ethernet
	RadioID    int64
	PlaceType  string // where a circuit ends
	PlaceID    int64

	Owner *Owner
}

func (p *Port) String() string { return p.Owner.Name + " " + p.Name }

// A portKey identifies a port, which may have been read more than once.
type portKey struct {
	kind string
	id   int64
}

func (p *Port) key() portKey { return portKey{p.Type, p.ID} }

func (p *Port) passesThrough() bool {
	return p.Type == typeFront || p.Type == typeRear || p.Type == typeCircuitEnd
}

// A Mapping joins a position of a front or rear port to one on the panel's other face.
type Mapping struct {
	Position      int   `json:"position"`
	Front         int64 `json:"front_port"`
	FrontPosition int   `json:"front_port_position"`
	Rear          int64 `json:"rear_port"`
	RearPosition  int   `json:"rear_port_position"`
}

// An Owner is what ports belong to: a device, a circuit or a power panel. A
// provider's network or a site stands as one at the far end of a circuit.
type Owner struct {
	Type      string
	ID        int64
	Name      string
	Role      string // of a device; a circuit's provider
	Status    string
	SiteID    int64
	Site      string
	ChassisID int64
}

// inService reports whether o is meant to carry traffic now.
func (o *Owner) inService() bool {
	return o.Status == "" || o.Status == "active" || o.Status == "decommissioning" || o.Status == "deprovisioning"
}

var selectOwners = map[string]string{
	typeDevice: `SELECT 'dcim.device', t.id, coalesce(t.name, t.display), r.name, t.status, t.site_id, s.name, t.virtual_chassis_id
		FROM devices t LEFT JOIN device_roles r ON r.id = t.role_id LEFT JOIN sites s ON s.id = t.site_id`,
	typeCircuit: "SELECT 'circuits.circuit', t.id, t.cid, p.name, t.status FROM circuits t LEFT JOIN providers p ON p.id = t.provider_id",
	typePanel:   "SELECT 'dcim.powerpanel', t.id, t.name, 'Power panel' FROM power_panels t",
	typeNetwork: "SELECT 'circuits.providernetwork', t.id, t.name, 'Provider network' FROM provider_networks t",
	typeSite:    "SELECT 'dcim.site', t.id, t.name, 'Site' FROM sites t",
}

// A Cable is a cable or a wireless link.
type Cable struct {
	ID                  int64
	Label, Status, Type string
	Profile             string
	Length              string
	Wireless            bool
}

func (c *Cable) String() string {
	text := fmt.Sprint("cable #", c.ID)
	if c.Wireless {
		text = fmt.Sprint("wireless link #", c.ID)
	}
	if c.Status != "connected" {
		text = c.Status + " " + text
	}
	return strings.Join(strings.Fields(strings.Join([]string{text, c.Label, c.Type, strings.Replace(c.Length, ".0 ", " ", 1)}, " ")), " ")
}

// An end is a row of cable_terminations.
type end struct {
	Cable     int64
	Side      string
	Type      string
	ID        int64
	Connector int
	Positions []int
}

// A radio is a row of wireless_links.
type radio struct {
	ID           int64
	SSID, Status string
	A, B         int64
}

type portKind struct{ name, table, ownerType, ownerColumn string }

var portKinds = []portKind{
	{typeInterface, "interfaces", typeDevice, "device_id"},
	{typeFront, "front_ports", typeDevice, "device_id"},
	{typeRear, "rear_ports", typeDevice, "device_id"},
	{typeConsole, "console_ports", typeDevice, "device_id"},
	{typeConsoleLine, "console_server_ports", typeDevice, "device_id"},
	{typeInlet, "power_ports", typeDevice, "device_id"},
	{typeOutlet, "power_outlets", typeDevice, "device_id"},
	{typeFeed, "power_feeds", typePanel, "power_panel_id"},
	{typeCircuitEnd, "circuit_terminations", typeCircuit, "circuit_id"},
}

// selectPorts returns a SELECT of the fields of a [Port], up to its WHERE.
func (k portKind) selectPorts(cat *netbox.Catalog) string {
	or := func(column, older string) string { return lookup.Optional(cat, k.table, column, older) }
	var c struct{ name, positions, mappings, inlet, down, management, powered, radio, placeType, placeID string }
	switch k.name {
	case typeInterface:
		c.down, c.management, c.powered, c.radio = "NOT enabled", "mgmt_only", "poe_mode IS 'pd'", "wireless_link_id"
	case typeFront: // before NetBox 4.5 it has one position, and names its rear port
		c.positions = or("positions", "1")
		c.mappings = or("rear_ports", "json_array(json_object('position', 1, 'rear_port', rear_port_id, 'rear_port_position', rear_port_position))")
	case typeRear:
		c.positions = "positions"
		c.mappings = or("front_ports", `(SELECT json_group_array(json_object('position', f.rear_port_position, 'front_port', f.id, 'front_port_position', 1))
			FROM front_ports f WHERE f.device_id = t.device_id AND +f.rear_port_id = t.id)`)
	case typeOutlet:
		c.inlet = "power_port_id"
	case typeFeed:
		c.down = "status != 'active'"
	case typeCircuitEnd: // before NetBox 4.2 it has a column for each kind of place
		c.name = "'side ' || term_side"
		c.placeType = or("termination_type", "iif(site_id, 'dcim.site', 'circuits.providernetwork')")
		c.placeID = or("termination_id", "coalesce(site_id, provider_network_id)")
	}
	columns := []string{c.positions, c.mappings, c.inlet, c.down, c.management, c.powered, c.radio, c.placeType, c.placeID}
	for i := range columns {
		columns[i] = cmp.Or(columns[i], "NULL")
	}
	return fmt.Sprintf("SELECT '%s', id, %s, '%s', %s, cable_id, %s FROM %s t WHERE ",
		k.name, cmp.Or(c.name, "name"), k.ownerType, k.ownerColumn, strings.Join(columns, ", "), k.table)
}
