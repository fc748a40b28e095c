"""A site's VLANs, prefixes and addresses."""

from dataclasses import dataclass
from typing import Any

from dcim.models import Site
from django.db.backends.postgresql.psycopg_any import NumericRange
from ipam import models as ipam
from netaddr import IPNetwork

from .equipment import Network
from .rows import named

# Each VLAN's ID, the /24 at which it starts in the site's block, and its prefix length.
VLANS: dict[str, tuple[int, int, int]] = {
    "Management": (10, 0, 24),
    "Users": (20, 2, 23),
    "Voice": (30, 4, 24),
    "Guest": (40, 0, 24),
    "Servers": (100, 8, 22),
}


def block(base: str, number: int, length: int) -> IPNetwork:
    """Returns the numbered block of that length, counting from the base address."""
    return IPNetwork(f"{base}/{length}").next(number)


@dataclass
class Subnet:
    """A prefix that hands out its addresses in order."""

    network: Network
    prefix: ipam.Prefix
    used: int = 0

    def _next(self) -> IPNetwork:
        self.used += 1
        return self._nth(self.used)

    def _nth(self, index: int) -> IPNetwork:
        return IPNetwork(f"{self.prefix.prefix[index]}/{self.prefix.prefix.prefixlen}")

    def assign(self, holder: Any, **fields: object) -> ipam.IPAddress:
        if self.prefix.vrf and hasattr(holder, "vrf"):
            holder.vrf = self.prefix.vrf
        return self.network.rows.add(
            ipam.IPAddress, address=self._next(), vrf=self.prefix.vrf, tenant=self.prefix.tenant,
            assigned_object=holder, **{"status": self.prefix.status, **fields},
        )

    def add_range(self, size: int, skip: int = 0, **fields: object) -> None:
        start = self.used + skip + 1
        self.used += skip + size
        self.network.rows.add(
            ipam.IPRange, start_address=self._nth(start), end_address=self._nth(self.used), size=size,
            vrf=self.prefix.vrf, tenant=self.prefix.tenant, role=self.prefix.role, **fields,
        )


def add_subnet(network: Network, site: Site, prefix: IPNetwork, role: str | None, **fields: object) -> Subnet:
    fields = {"status": "active" if site.status == "active" else "reserved", **fields}
    return Subnet(network, network.rows.add(
        ipam.Prefix, prefix=prefix, scope=site, tenant=site.tenant, role=network.catalog.ip_roles.get(role), **fields
    ))


class AddressPlan:
    """A /19 and perhaps a /48 for the site, with a subnet of each for every VLAN."""

    def __init__(self, network: Network, site: Site, names: list[str], ipv6: bool) -> None:
        rows, catalog = network.rows, network.catalog
        self.vlans: dict[str, ipam.VLAN] = {}
        self.v4: dict[str, Subnet] = {}
        self.v6: dict[str, Subnet] = {}

        block4, block6 = block("10.0.0.0", site.pk * 2, 19), block("2001:db8::", site.pk, 48)
        for prefix in (block4, block6) if ipv6 else (block4,):
            add_subnet(network, site, prefix, None, status="container", description=site.name)
        group = rows.add(
            ipam.VLANGroup, **named(f"{site.name} VLANs"), scope=site, tenant=site.tenant,
            vid_ranges=[NumericRange(10, 200)], total_vlan_ids=190,
        )
        for name in names:
            vid, offset, length = VLANS[name]
            vlan = self.vlans[name] = rows.add(
                ipam.VLAN, vid=vid, name=name, group=group, tenant=site.tenant, role=catalog.ip_roles[name],
                status="active" if site.status == "active" else "reserved",
            )
            fields = {"vlan": vlan, "description": f"{site.name} {name.lower()}"}
            if name == "Guest":
                prefix = block("172.16.0.0", site.pk, length)
                self.v4[name] = add_subnet(network, site, prefix, name, vrf=catalog.vrfs["Guest"], **fields)
                continue
            prefix = IPNetwork(f"{block4[offset * 256]}/{length}")
            self.v4[name] = add_subnet(network, site, prefix, name, **fields)
            if ipv6:
                self.v6[name] = add_subnet(network, site, block(str(block6.ip), vid, 64), name, **fields)

    def make_primary(self, host: Any, interface: Any, vlan: str) -> None:
        """Gives a device or virtual machine the addresses that it is known by."""
        dns_name = f"{host.name}.net.example.com"
        host.primary_ip4 = self.v4[vlan].assign(interface, dns_name=dns_name)
        if vlan in self.v6:
            host.primary_ip6 = self.v6[vlan].assign(interface, dns_name=dns_name)
