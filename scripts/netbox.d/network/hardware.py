"""The device models that the company buys, and their ports."""

from dataclasses import dataclass, field

from dcim import models as dcim

COPPER: str = "1000base-t"
FIBRE: str = "10gbase-x-sfpp"


@dataclass(frozen=True)
class Ports:
    """A run of like ports. Cabling asks a device for the next free port of a use."""

    model: type
    names: list[str]
    fields: dict[str, object]


@dataclass(frozen=True)
class Hardware:
    maker: str
    model: str
    platform: str | None
    height: int
    ports: dict[str, Ports] = field(default_factory=dict)

    def mappings(self) -> list[tuple[int, int, int]]:
        """Lists a panel's front port index, rear port index and position on that rear port."""
        if "front" not in self.ports:
            return []
        positions = len(self.ports["front"].names) // len(self.ports["rear"].names)
        return [(i, i // positions, i % positions + 1) for i in range(len(self.ports["front"].names))]


def run(model: type, pattern: str, count: int = 1, first: int = 1, **fields: object) -> Ports:
    return Ports(model, [pattern.format(first + i) for i in range(count)], fields)


def supplies(watts: int) -> Ports:
    return run(dcim.PowerPort, "PSU{}", 2, type="iec-60320-c14", allocated_draw=watts, maximum_draw=2 * watts)


def managed(watts: int, **interfaces: Ports) -> dict[str, Ports]:
    return {**interfaces, "power": supplies(watts), "console": run(dcim.ConsolePort, "Console", type="rj-45")}


def copper(pattern: str, count: int = 1, first: int = 1, **fields: object) -> Ports:
    return run(dcim.Interface, pattern, count, first, type=COPPER, **fields)


def fibre(pattern: str, count: int, first: int = 1) -> Ports:
    return run(dcim.Interface, pattern, count, first, type=FIBRE)


def panel(connector: str, count: int, rear: Ports | None = None) -> dict[str, Ports]:
    return {
        "front": run(dcim.FrontPort, "Port {}", count, type=connector),
        "rear": rear or run(dcim.RearPort, "Rear {}", count, type=connector),
    }


BRANCH_ROUTER = Hardware(
    "Cisco", "Catalyst 8300", "IOS XE", 1,
    managed(120, copper=copper("GigabitEthernet0/0/{}", 4, 0), fibre=fibre("TenGigabitEthernet0/1/{}", 4, 0)),
)
EDGE_ROUTER = Hardware(
    "Juniper", "MX240", "Junos", 5,
    managed(450, copper=copper("ge-0/0/{}", 4, 0), fibre=fibre("xe-1/0/{}", 8, 0)),
)
SWITCH_48 = Hardware(
    "Cisco", "Catalyst 9300-48P", "IOS XE", 1,
    managed(220, copper=copper("GigabitEthernet1/0/{}", 48), fibre=fibre("TenGigabitEthernet1/1/{}", 4)),
)
SWITCH_24 = Hardware(
    "Juniper", "EX3400-24P", "Junos", 1,
    managed(150, copper=copper("ge-0/0/{}", 24, 0), fibre=fibre("xe-0/2/{}", 4, 0)),
)
FIBRE_SWITCH = Hardware("Arista", "7050SX3-48C8", "EOS", 1, managed(170, fibre=fibre("Ethernet{}", 48)))
SERVER = Hardware(
    "Dell", "PowerEdge R760", "Proxmox VE", 2,
    {"mgmt": copper("iDRAC", mgmt_only=True), "fibre": fibre("eno{}", 2), "power": supplies(350)},
)
ACCESS_POINT = Hardware(
    "Cisco", "Catalyst 9120AXI", "Cisco AP", 0,
    {
        "mgmt": copper("GigabitEthernet0", poe_mode="pd", poe_type="type2-ieee802.3at"),
        "radio": run(dcim.Interface, "Dot11Radio{}", 2, 0, type="ieee802.11ax", rf_role="ap"),
    },
)
CONSOLE_SERVER = Hardware(
    "Opengear", "CM8148", "Opengear OS", 1,
    {
        "mgmt": copper("net1", mgmt_only=True),
        "line": run(dcim.ConsoleServerPort, "Port {}", 48, type="rj-45"),
        "power": supplies(20),
    },
)
PDU = Hardware(
    "APC", "AP8853", "APC AOS", 0,
    {
        "mgmt": copper("Network", mgmt_only=True),
        "inlet": run(dcim.PowerPort, "Inlet", type="iec-60309-p-n-e-6h"),
        "outlet": run(dcim.PowerOutlet, "Outlet {}", 24, type="iec-60320-c13"),
    },
)
COPPER_PANEL = Hardware("Panduit", "12-port Cat6 panel", None, 1, panel("8p8c", 12))
FIBRE_PANEL = Hardware("Panduit", "24-port LC panel", None, 1, panel("lc", 24))
MPO_CASSETTE = Hardware(
    "Corning", "12-port MPO cassette", None, 1,
    panel("lc", 12, rear=run(dcim.RearPort, "Trunk", type="mpo", positions=12)),
)

ALL: list[Hardware] = [
    BRANCH_ROUTER, EDGE_ROUTER, SWITCH_48, SWITCH_24, FIBRE_SWITCH, SERVER, ACCESS_POINT,
    CONSOLE_SERVER, PDU, COPPER_PANEL, FIBRE_PANEL, MPO_CASSETTE,
]
