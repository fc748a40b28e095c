"""Which sites there are, and how big."""

from itertools import count

from dcim import models as dcim
from ipam import models as ipam
from tenancy.models import ContactAssignment

from . import hardware, wan
from .addressing import add_subnet
from .catalog import REGIONS, TENANTS
from .equipment import Installer, Network
from .rows import named
from .sites import OFFICE_VLANS, SiteBuilder

# Each branch's city, code, region and number of switches.
BRANCHES: list[tuple[str, str, str, int]] = [
    ("Buffalo", "buf", "US East", 2),
    ("Hartford", "hfd", "US East", 1),
    ("Pittsburgh", "pit", "US East", 3),
    ("Raleigh", "rdu", "US East", 1),
    ("Savannah", "sav", "US East", 1),
    ("Madison", "msn", "US Central", 1),
    ("Omaha", "oma", "US Central", 1),
    ("St. Louis", "stl", "US Central", 2),
    ("Tulsa", "tul", "US Central", 1),
    ("Portland", "pdx", "US West", 2),
    ("Sacramento", "smf", "US West", 1),
    ("Montréal", "yul", "Canada", 2),
    ("Ottawa", "yow", "Canada", 1),
    ("Leeds", "lba", "United Kingdom", 1),
    ("Bristol", "brs", "United Kingdom", 1),
    ("Zürich", "zrh", "Continental Europe", 2),
    ("Lyon", "lys", "Continental Europe", 1),
    ("Singapore", "sin", "Asia Pacific", 3),
]
SINGLE_HOMED: tuple[str, ...] = ("Savannah", "Tulsa")


def add_site(network: Network, name: str, code: str, region: str, group: str, status: str = "active") -> Installer:
    rows, catalog = network.rows, network.catalog
    tenant = rows.random.choices(TENANTS, weights=(2, 6, 3, 1))[0] if group == "Branch" else "Corporate IT"
    backup = next((s.pk for s in rows.of(dcim.Site) if s.group.name == "Data Centre"), None)
    site = rows.add(
        dcim.Site, **named(name), status=status, region=catalog.regions[region], group=catalog.site_groups[group],
        facility=code.upper(), time_zone=REGIONS[region][1],
        custom_field_data={"cost_centre": None, "headcount": None, "backup_site": None},
    )
    if status in ("active", "staging"):
        site.tenant = catalog.tenants[tenant]
        site.physical_address = f"{rows.random.randint(1, 900)} Example Street\n{name}"
        site.custom_field_data = {
            "cost_centre": f"CC-{rows.random.randint(1000, 1040)}",
            "headcount": rows.random.randint(150, 900) if group == "Campus" else rows.random.randint(4, 60),
            "backup_site": backup,
        }
        rows.link(site, "asns", rows.add(ipam.ASN, asn=64512 + site.pk, rir=catalog.registry, tenant=site.tenant))
        rows.add(ContactAssignment, object=site, contact=catalog.desks[tenant], role=catalog.contact_role)
        if tenant == "Retail":
            rows.tag(site, catalog.tags["PCI"])
    return Installer(network, site, code)


def _office(network: Network, name: str, code: str, region: str, group: str, status: str = "active") -> SiteBuilder:
    installer = add_site(network, name, code, region, group, status)
    return SiteBuilder(installer, OFFICE_VLANS, ipv6=group == "Campus" or network.rows.chance(0.3))


def _data_centre(network: Network, name: str, code: str, region: str, racks: list[int]) -> None:
    installer = add_site(network, name, code, region, "Data Centre")
    SiteBuilder(installer, ["Management", "Servers"], ipv6=True).data_centre(racks)


def build_small(network: Network) -> None:
    albany = _office(network, "Albany", "alb", "US East", "Campus")
    albany.campus([3, 2])
    _data_centre(network, "Ashburn", "iad", "US East", [9, 8, 6, 3])
    _data_centre(network, "Frankfurt", "fra", "Continental Europe", [7, 6, 4])
    _office(network, "Seattle", "sea", "US West", "Campus").campus([4, 2, 1])
    for name, code, region, switches in BRANCHES:
        _office(network, name, code, region, "Branch").branch(switches, circuits=1 if name in SINGLE_HOMED else 2)
    _office(network, "Austin", "aus", "US Central", "Branch", "staging").branch(1)
    add_site(network, "Dublin", "dub", "Europe", "Branch", "planned")
    add_site(network, "Reno", "rno", "US West", "Branch", "retired")

    units = network.units
    wan.connect_sites(network, "Longline Carrier", units["alb-rtr01"], units["iad-rtr01"])
    wan.connect_sites(network, "Meridian Transit", units["iad-rtr02"], units["fra-rtr01"])

    # The lab reuses a guest subnet. The same address in two VRFs is no duplicate.
    router = units["alb-rtr02"]
    lab = add_subnet(
        network, router.device.site, albany.addresses.v4["Guest"].prefix.prefix, None,
        vrf=network.catalog.vrfs["Lab"], description="Albany lab",
    )
    lab.assign(albany.installer.port(dcim.Interface, router.device, "Loopback90", type="virtual"))


def grow(network: Network, devices: int, interfaces: int) -> None:
    """Adds sites, then spares, up to exactly that many devices and at least that many interfaces."""
    rows, random = network.rows, network.rows.random

    def missing(model: type, target: int) -> int:
        return target - len(rows.of(model))

    for number in count(101):
        if missing(dcim.Device, devices) < 160:
            break
        city, code, region, _ = random.choice(BRANCHES)
        place = (network, f"{city} {number}", f"{code}{number}", region)
        # Campuses have the most ports for their devices, so they make up any shortfall.
        if missing(dcim.Interface, interfaces) > missing(dcim.Device, devices) * interfaces / devices:
            _office(*place, "Campus").campus([random.randint(5, 9) for _ in range(random.randint(2, 4))])
        elif rows.chance(0.05):
            _data_centre(*place, [random.randint(3, 10) for _ in range(random.randint(3, 8))])
        else:
            _office(*place, "Branch").branch(random.randint(1, 4))

    store = Installer(network, rows.find(dcim.Site, name="Ashburn"), "spare")
    while missing(dcim.Device, devices):
        if missing(dcim.Interface, interfaces) > 0:
            store.device(hardware.SWITCH_48, "Access Switch", status="inventory")
        else:
            store.device(hardware.ACCESS_POINT, "Access Point", status="inventory")
