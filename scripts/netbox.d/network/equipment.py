"""Devices with their ports, and the racks that hold and power them."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any

from dcim import models as dcim
from netaddr import EUI

from . import hardware
from .cabling import Cabling
from .catalog import DEVICE_ROLES, SUPPORT_TIERS, Catalog
from .rows import Rows, named

SERIAL_LETTERS: str = "0123456789ABCDEFGHJKLMNPQRSTUVWXYZ"


@dataclass
class Network:
    rows: Rows
    catalog: Catalog
    cabling: Cabling
    units: dict[str, "Unit"] = field(default_factory=dict)

    def add_mac(self, interface: Any) -> None:
        """Numbers interfaces from a locally administered block, scattered but never twice."""
        number = (len(self.rows.of(dcim.MACAddress)) + 1) * 2_654_435_761 % 2**32
        address = EUI(0x02FE << 32 | number)
        interface.primary_mac_address = self.rows.add(dcim.MACAddress, mac_address=address, assigned_object=interface)


@dataclass
class Unit:
    """A device and its ports by use."""

    device: dcim.Device
    ports: dict[str, list[Any]]

    def free(self, use: str) -> Any:
        return next(port for port in self.ports[use] if not port.cable_id)


@dataclass
class Cabinet:
    """A rack that fills from the top."""

    rack: dcim.Rack
    top: int
    pdus: list[Unit] = field(default_factory=list)
    units: list[Unit] = field(default_factory=list)


class Installer:
    """Puts equipment into one site. At a site that is not active yet, nothing is live."""

    def __init__(self, network: Network, site: dcim.Site, code: str) -> None:
        self.network, self.rows, self.catalog = network, network.rows, network.catalog
        self.site, self.code, self.live = site, code, site.status == "active"
        self._counts: Counter[str] = Counter()
        self._power_panels: list[dcim.PowerPanel] = []

    def connect(self, a: Any, b: Any, kind: str, metres: int = 2) -> None:
        self.network.cabling.connect(a, b, kind, metres, "connected" if self.live else "planned")

    def room(self, name: str, parent: dcim.Location | None = None) -> dcim.Location:
        return dcim.Location.objects.create(**named(name), site=self.site, parent=parent, tenant=self.site.tenant)

    def cabinet(self, name: str, role: str, room: dcim.Location, height: int = 42) -> Cabinet:
        """Adds a rack with two PDUs, each on its own feed and power panel."""
        status = "active" if self.live else "planned"
        rack = self.rows.add(
            dcim.Rack, name=name, site=self.site, location=room, tenant=self.site.tenant, status=status,
            role=self.catalog.rack_roles[role], u_height=height, form_factor="4-post-cabinet",
        )
        cabinet = Cabinet(rack, top=height)
        self._power_panels = self._power_panels or [
            self.rows.add(dcim.PowerPanel, site=self.site, name=f"Panel {side}") for side in "AB"
        ]
        for side, kind, panel in zip("AB", ("primary", "redundant"), self._power_panels):
            feed = self.rows.add(
                dcim.PowerFeed, power_panel=panel, rack=rack, name=f"{name}-{side}", type=kind, status=status,
                voltage=230, amperage=32, max_utilization=80, available_power=5888,
            )
            pdu = self.mount(hardware.PDU, "PDU", cabinet)
            self.connect(pdu.free("inlet"), feed, "power", 5)
            cabinet.pdus.append(pdu)
        return cabinet

    def mount(self, spec: hardware.Hardware, role: str, cabinet: Cabinet) -> Unit:
        """Racks a device and plugs one supply into each PDU."""
        place = {"rack": cabinet.rack, "location": cabinet.rack.location}
        if spec.height:
            cabinet.top -= spec.height
            place |= {"position": cabinet.top + 1, "face": "front"}
            cabinet.top -= self.rows.chance(0.25)
        unit = self.device(spec, role, **place)
        for supply, pdu in zip(unit.ports.get("power", []), cabinet.pdus):
            self.connect(supply, pdu.free("outlet"), "power", 1)
        cabinet.units.append(unit)
        return unit

    def device(self, spec: hardware.Hardware, role: str, **fields: object) -> Unit:
        rows, random = self.rows, self.rows.random
        self._counts[role] += 1
        device = rows.add(
            dcim.Device, name=f"{self.code}-{DEVICE_ROLES[role][0]}{self._counts[role]:02}",
            site=self.site, tenant=self.site.tenant, role=self.catalog.roles[role],
            device_type=self.catalog.device_types[spec.model], platform=self.catalog.platforms.get(spec.platform),
            serial=spec.maker[:2].upper() + "".join(random.choices(SERIAL_LETTERS, k=9)),
            custom_field_data=self._contract(spec), **{"status": "active" if self.live else "staged", **fields},
        )
        if rows.chance(0.8):
            device.asset_tag = f"AT-{100_000 + device.pk}"
        for tag, probability in (("Monitored", 0.7), ("Refresh 2027", 0.1), ("Critical", 0.8 * (role == "Router"))):
            if spec.platform and rows.chance(probability):
                rows.tag(device, self.catalog.tags[tag])

        unit = Unit(device, {
            use: [self.port(ports.model, device, name, **ports.fields) for name in ports.names]
            for use, ports in spec.ports.items()
        })
        for outlet in unit.ports.get("outlet", []):
            outlet.power_port = unit.ports["inlet"][0]
        for front, rear, position in spec.mappings():
            self.network.cabling.map_ports(unit.ports["front"][front], unit.ports["rear"][rear], position)
        # Ports stay shut until something is plugged in.
        for port in unit.ports.get("copper", []) + unit.ports.get("fibre", []):
            port.enabled = False
        self.network.units[device.name] = unit
        return unit

    def port[M](self, model: type[M], device: dcim.Device, name: str, **fields: object) -> M:
        return self.rows.add(
            model, device=device, name=name, _site=device.site, _location=device.location, _rack=device.rack, **fields
        )

    def _contract(self, spec: hardware.Hardware) -> dict[str, object]:
        random = self.rows.random
        if not spec.platform or self.rows.chance(0.1):
            return {"config_backup": None, "warranty_end": None, "support_tier": None}
        return {
            "config_backup": "console" in spec.ports,
            "warranty_end": (date(2027, 6, 30) + timedelta(days=random.randrange(1500))).isoformat(),
            "support_tier": random.choices(SUPPORT_TIERS, weights=(1, 3, 5))[0],
        }
