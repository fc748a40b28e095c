"""The mistakes that an audit should find. Each is made so that it causes no other."""

from collections.abc import Callable, Iterator
from datetime import date
from typing import Any

from circuits.models import Circuit
from dcim import models as dcim
from django.db.models import Model
from ipam import models as ipam
from netaddr import IPNetwork
from virtualization.models import VirtualMachine

from .addressing import add_subnet
from .equipment import Installer, Network
from .plan import SINGLE_HOMED

# A planter yields each finding as the objects that it involves. Its docstring is the rule that they break.
type Findings = Iterator[list[Model]]


def duplicate_serial(network: Network) -> Findings:
    """Two devices have the same serial number."""
    for names in (("buf-sw01", "buf-sw02"), ("iad-srv03", "fra-srv02")):
        a, b = (network.units[name].device for name in names)
        b.serial = a.serial
        yield [a, b]


def duplicate_address(network: Network) -> Findings:
    """The same IP address is recorded twice in one VRF."""
    for names in (("pit-sw02", "pit-sw03"), ("stl-pdu01", "stl-pdu02")):
        a, b = (network.units[name].device.primary_ip4 for name in names)
        b.address = a.address
        yield [a, b]


def duplicate_mac(network: Network) -> Findings:
    """Two interfaces have the same MAC address."""
    a, b = (network.units[name].ports["mgmt"][0].primary_mac_address for name in ("lba-pdu01", "lba-pdu02"))
    b.mac_address = a.mac_address
    yield [a, b]


def device_without_primary_address(network: Network) -> Findings:
    """An active device that has interfaces has no primary IP address."""
    for name in ("hfd-sw01", "sea-sw03", "lys-con01"):
        device = network.units[name].device
        device.primary_ip4 = device.primary_ip6 = None
        yield [device]


def vm_without_primary_address(network: Network) -> Findings:
    """An active virtual machine has no primary IP address."""
    machine = next(m for m in network.rows.of(VirtualMachine) if m.name.startswith("fra-") and m.status == "active")
    machine.primary_ip4 = machine.primary_ip6 = None
    yield [machine]


def address_outside_prefix(network: Network) -> Findings:
    """No prefix contains an IP address."""
    for name, typed in (("oma-pdu02", "10.250.0.14/24"), ("brs-con01", "192.168.0.1/24")):
        address = network.units[name].device.primary_ip4
        address.address = IPNetwork(typed)
        yield [address]


def address_mask_mismatch(network: Network) -> Findings:
    """An IP address has another mask than the smallest prefix that contains it."""
    address = network.units["msn-sw01"].device.primary_ip4
    address.address = IPNetwork(f"{address.address.ip}/25")
    yield [address]


def mtu_mismatch(network: Network) -> Findings:
    """The interfaces at the two ends of a cable have different MTUs."""
    for name, mtu in (("iad-srv05", 1500), ("pdx-sw02", 9000)):
        port = network.units[name].ports["fibre"][0]
        port.mtu = mtu
        yield [port, network.cabling.far_end(port)]


def vlan_mismatch(network: Network) -> Findings:
    """The interfaces at the two ends of a cable have different untagged VLANs."""
    port = network.units["yow-pdu01"].ports["mgmt"][0]
    far = network.cabling.far_end(port)
    far.untagged_vlan = network.rows.find(ipam.VLAN, group=port.untagged_vlan.group, name="Users")
    yield [port, far]


def cabled_interface_disabled(network: Network) -> Findings:
    """An interface has a connected cable but is disabled."""
    port = network.units["sea-sw02"].ports["fibre"][1]
    port.enabled = False
    yield [port]


def single_homed_site(network: Network) -> Findings:
    """An active site has only one active circuit."""
    for name in SINGLE_HOMED:
        yield [network.rows.find(dcim.Site, name=name)]


def site_without_active_router(network: Network) -> Findings:
    """An active site has no active router."""
    for name, status in (("rdu-rtr01", "offline"), ("smf-rtr01", "failed")):
        router = network.units[name].device
        router.status = status
        yield [router.site]


def one_power_feed(network: Network) -> Findings:
    """Both of a device's power supplies lead to the same feed."""
    for name in ("alb-core02", "fra-srv04"):
        unit = network.units[name]
        first, second = unit.ports["power"]
        pdu = network.units[network.cabling.far_end(first).device.name]
        network.cabling.move_far_end(second, pdu.free("outlet"))
        yield [unit.device]


def nearly_full_prefix(network: Network) -> Findings:
    """More than 90% of a prefix's addresses are in use."""
    for name, length, used in (("sea-rtr01", 27, 29), ("zrh-rtr01", 26, 58)):
        router = network.units[name].device
        prefix = IPNetwork(f"{router.primary_ip4.address.network + 16 * 256}/{length}")
        subnet = add_subnet(network, router.site, prefix, "Users", description=f"{router.site.name} printers")
        subnet.assign(Installer(network, router.site, "").port(dcim.Interface, router, "BDI50", type="virtual"))
        for _ in range(used - 1):
            subnet.assign(None, status="dhcp")
        yield [subnet.prefix]


def device_without_serial(network: Network) -> Findings:
    """An active device has no serial number."""
    for name in ("yul-sw02", "sin-rtr01"):
        device = network.units[name].device
        device.serial = ""
        yield [device]


def device_without_platform(network: Network) -> Findings:
    """An active device that has interfaces has no platform."""
    device = network.units["sin-sw03"].device
    device.platform = None
    yield [device]


def device_without_position(network: Network) -> Findings:
    """A device that takes up rack units is in a rack but has no position."""
    device = network.units["zrh-sw02"].device
    device.position = device.face = None
    yield [device]


def expired_circuit(network: Network) -> Findings:
    """A circuit is still active after its termination date."""
    circuit = next(c for c in network.rows.of(Circuit) if c.termination_a.termination.name == "Ottawa")
    circuit.termination_date = date(2026, 1, 31)
    yield [circuit]


PLANTERS: list[Callable[[Network], Findings]] = [
    duplicate_serial, duplicate_address, duplicate_mac, device_without_primary_address, vm_without_primary_address,
    address_outside_prefix, address_mask_mismatch, mtu_mismatch, vlan_mismatch, cabled_interface_disabled,
    single_homed_site, site_without_active_router, one_power_feed, nearly_full_prefix, device_without_serial,
    device_without_platform, device_without_position, expired_circuit,
]


def _describe(row: Any) -> dict[str, object]:
    if isinstance(row, dcim.Interface):
        name = f"{row.device.name} {row.name}"
    else:
        name = row.name if isinstance(row, dcim.Device) else str(row)
    return {"type": row._meta.label_lower, "id": row.pk, "name": name}


def plant(network: Network) -> list[dict[str, Any]]:
    return [
        {"kind": planter.__name__, "rule": planter.__doc__, "objects": [_describe(row) for row in finding]}
        for planter in PLANTERS
        for finding in planter(network)
    ]
