"""The three shapes of site: branch, campus and data centre."""

from dcim import models as dcim
from ipam import models as ipam

from . import compute, hardware, wan
from .addressing import AddressPlan
from .catalog import INTERNET_PROVIDERS, MPLS_PROVIDERS
from .equipment import Cabinet, Installer, Unit
from .secrets import SECRETS

OFFICE_VLANS: list[str] = ["Management", "Users", "Voice", "Guest"]


class SiteBuilder:
    """Wires and addresses one site. Call one of branch, campus and data_centre."""

    def __init__(self, installer: Installer, vlans: list[str], ipv6: bool) -> None:
        self.installer, self.rows, self.random = installer, installer.rows, installer.rows.random
        self.addresses = AddressPlan(installer.network, installer.site, vlans, ipv6)
        self.mtu = 9000 if "Servers" in vlans else 1500

    def branch(self, switches: int, circuits: int = 2) -> None:
        installer = self.installer
        room = installer.room("Comms Room")
        cabinet = installer.cabinet("R01", "Network", room, self.random.choice((18, 24, 42)))
        demarc = installer.mount(hardware.COPPER_PANEL, "Patch Panel", cabinet) if self.rows.chance(0.4) else None
        router = installer.mount(hardware.BRANCH_ROUTER, "Router", cabinet)
        self.console_server = installer.mount(hardware.CONSOLE_SERVER, "Console Server", cabinet)
        uplinks = [router.ports["fibre"][0]]
        self._route([router], uplinks)
        model, upstream = self.random.choice((hardware.SWITCH_48, hardware.SWITCH_24)), router
        access = []
        for _ in range(switches):
            access.append(self._switch(model, "Access Switch", cabinet))
            self._trunk(access[-1], upstream)
            upstream = access[0]
        self._serve_office(access, room, self.random.choice((0, 1, 1, 2)))
        self._manage(cabinet, access[0])
        self._finish([router], self.random.choice((50, 100, 200)), demarc, circuits)

    def campus(self, closets: list[int]) -> None:
        """Each closet has a floor of its own and that many switches."""
        building = self.installer.room("Main Building")
        routers, cores, main = self._core(hardware.BRANCH_ROUTER, "R11", self.installer.room("Comms Room", building))
        for floor, switches in enumerate(closets, start=1):
            room = self.installer.room(f"Floor {floor}", building)
            cabinet = self.installer.cabinet(f"R{11 + floor}", "Access", room)
            panels = self._riser(hardware.FIBRE_PANEL, cabinet, main)
            access = [self._switch(hardware.SWITCH_48, "Access Switch", cabinet) for _ in range(switches)]
            self._uplink(access, cores, panels)
            self._serve_office(access, room, self.random.randint(1, 3))
            self._manage(cabinet, access[0])
        self._finish(routers, 500)

    def data_centre(self, racks: list[int]) -> None:
        """Each rack holds that many servers."""
        hall = self.installer.room("Hall 1")
        routers, cores, main = self._core(hardware.EDGE_ROUTER, "A01", hall)
        hosts = []
        for number, servers in enumerate(racks, start=1):
            cabinet = self.installer.cabinet(f"B{number:02}", "Compute", hall, 48)
            panels = self._riser(hardware.MPO_CASSETTE, cabinet, main)
            leaves = [self._switch(hardware.FIBRE_SWITCH, "Leaf Switch", cabinet) for _ in range(2)]
            management = self._switch(hardware.SWITCH_24, "Access Switch", cabinet)
            self._uplink([*leaves, management], cores, panels)
            hosts += [self._server(cabinet, leaves) for _ in range(servers)]
            self._manage(cabinet, management)
        compute.add_cluster(self.installer, self.addresses, hosts)
        self._finish(routers, 1000)

    def _core(self, router: hardware.Hardware, rack: str, room: dcim.Location) -> tuple[list[Unit], list[Unit], Cabinet]:
        cabinet = self.installer.cabinet(rack, "Network", room, 48)
        routers = [self.installer.mount(router, "Router", cabinet) for _ in range(2)]
        self.console_server = self.installer.mount(hardware.CONSOLE_SERVER, "Console Server", cabinet)
        self._route(routers, [r.ports["fibre"][0] for r in routers])
        cores = [self._switch(hardware.FIBRE_SWITCH, "Core Switch", cabinet) for _ in range(2)]
        management = self._switch(hardware.SWITCH_24, "Access Switch", cabinet)
        self._uplink([*routers, management], cores)
        self._trunk(*cores)
        self._manage(cabinet, management)
        return routers, cores, cabinet

    def _virtual(self, unit: Unit, name: str, **fields: object) -> dcim.Interface:
        return self.installer.port(dcim.Interface, unit.device, name, **{"type": "virtual", **fields})

    def _route(self, routers: list[Unit], uplinks: list[dcim.Interface]) -> None:
        """Gives each VLAN its gateway, which two routers share through VRRP."""
        for name, vlan in self.addresses.vlans.items():
            group = None
            if len(routers) > 1:
                group = self.rows.add(
                    ipam.FHRPGroup, name=f"{self.installer.code}-{name.lower()}", protocol="vrrp2", group_id=vlan.vid,
                    auth_type="md5", auth_key=SECRETS["ipam.fhrpgroup auth_key"],
                )
                self.addresses.v4[name].assign(group, role="vrrp")
            for priority, router, uplink in zip((110, 100), routers, uplinks):
                gateway = self._virtual(router, f"{uplink.name}.{vlan.vid}", parent=uplink, mode="access", untagged_vlan=vlan)
                if group:
                    self.rows.add(ipam.FHRPGroupAssignment, interface=gateway, group=group, priority=priority)
                if name == "Management":
                    self.addresses.make_primary(router.device, gateway, name)
                    continue
                for family in (self.addresses.v4, self.addresses.v6):
                    if name in family:
                        family[name].assign(gateway)

    def _switch(self, model: hardware.Hardware, role: str, cabinet: Cabinet) -> Unit:
        switch = self.installer.mount(model, role, cabinet)
        name = "irb.10" if model.maker == "Juniper" else "Vlan10"
        interface = self._virtual(switch, name, mode="access", untagged_vlan=self.addresses.vlans["Management"])
        self.installer.network.add_mac(interface)
        self.addresses.make_primary(switch.device, interface, "Management")
        return switch

    def _server(self, cabinet: Cabinet, leaves: list[Unit]) -> Unit:
        server = self.installer.mount(hardware.SERVER, "Server", cabinet)
        bond = self._virtual(server, "bond0", type="lag", mtu=self.mtu)
        for port, leaf in zip(server.ports["fibre"], leaves):
            port.lag = bond
            self.installer.network.add_mac(port)
            self._trunk(server, leaf)
        self.addresses.make_primary(server.device, bond, "Servers")
        return server

    def _riser(self, model: hardware.Hardware, near: Cabinet, far: Cabinet) -> list[Unit]:
        """Joins two racks with a pair of patch panels, back to back."""
        panels = [self.installer.mount(model, "Patch Panel", cabinet) for cabinet in (near, far)]
        metres = self.random.randint(12, 90)
        for a, b in zip(*(panel.ports["rear"] for panel in panels)):
            self.installer.connect(a, b, "smf-os2", metres)
        return panels

    def _uplink(self, units: list[Unit], cores: list[Unit], panels: list[Unit] | None = None) -> None:
        for unit in units:
            for core in cores:
                self._trunk(unit, core, panels)

    def _trunk(self, a: Unit, b: Unit, panels: list[Unit] | None = None) -> None:
        ends = a.free("fibre"), b.free("fibre")
        if panels:
            for port, panel in zip(ends, panels):
                self.installer.connect(port, panel.free("front"), "smf-os2")
        else:
            self.installer.connect(*ends, "smf-os2")
        for port, peer in (ends, ends[::-1]):
            port.enabled, port.mode, port.mtu, port.speed = True, "tagged", self.mtu, 10_000_000
            port.description = f"To {peer.device.name} {peer.name}"
            self.rows.link(port, "tagged_vlans", *self.addresses.vlans.values())

    def _attach(self, unit: Unit, switch: Unit, metres: int = 2) -> None:
        """Plugs a management port into a switch and gives it an address."""
        device, ends = unit.device, (unit.free("mgmt"), switch.free("copper"))
        self.installer.connect(*ends, "cat6", metres)
        for port in ends:
            port.enabled, port.mode, port.untagged_vlan = True, "access", self.addresses.vlans["Management"]
        ends[1].description = device.name
        self.installer.network.add_mac(ends[0])
        if device.primary_ip4:
            device.oob_ip = self.addresses.v4["Management"].assign(ends[0])
        else:
            self.addresses.make_primary(device, ends[0], "Management")

    def _manage(self, cabinet: Cabinet, switch: Unit) -> None:
        metres = 3 if cabinet.rack == self.console_server.device.rack else 40
        for unit in cabinet.units:
            if "mgmt" in unit.ports:
                self._attach(unit, switch)
            if "console" in unit.ports:
                self.installer.connect(unit.free("console"), self.console_server.free("line"), "cat6", metres)

    def _serve_office(self, switches: list[Unit], room: dcim.Location, access_points: int) -> None:
        for _ in range(access_points):
            unit = self.installer.device(hardware.ACCESS_POINT, "Access Point", location=room)
            self._attach(unit, self.random.choice(switches), self.random.randint(10, 70))
        # Desks are not modelled as devices. They take the high ports and leave the low ones for equipment.
        for switch in switches:
            ports = switch.ports["copper"][8:]
            for port in self.random.sample(ports, self.random.randint(2, len(ports) - 2)):
                vlan = self.addresses.vlans["Voice" if self.rows.chance(0.2) else "Users"]
                port.enabled, port.mark_connected, port.mode, port.untagged_vlan = True, True, "access", vlan

    def _finish(self, routers: list[Unit], mbps: int, demarc: Unit | None = None, circuits: int = 2) -> None:
        services = (("MPLS", MPLS_PROVIDERS, routers[0]), ("Internet", INTERNET_PROVIDERS, routers[-1]))
        for kind, providers, router in services[:circuits]:
            wan.connect_provider(self.installer, router, kind, self.random.choice(providers), mbps, demarc)
        if "Users" in self.addresses.v4:
            self.addresses.v4["Users"].add_range(200, skip=46, description="DHCP pool", mark_populated=True, mark_utilized=True)
        if len(routers) > 1:
            # Right after the last address in use, where NetBox's available-ips offers it all the same.
            self.addresses.v4["Management"].add_range(10, status="reserved", description="Held for the switch refresh")
