"""Circuits from sites to their providers and to each other."""

from datetime import date, timedelta

from circuits import models as circuits
from dcim.models import Interface
from django.db.models import Model

from .addressing import Subnet, add_subnet, block
from .equipment import Installer, Network, Unit


def add_circuit(network: Network, kind: str, provider: str, a: Model, z: Model, mbps: int) -> circuits.Circuit:
    """Adds a circuit from site a to a site or provider network z."""
    rows, live = network.rows, a.status == "active"
    circuit = rows.add(
        circuits.Circuit, provider=network.catalog.providers[provider], type=network.catalog.circuit_types[kind],
        status="active" if live else "provisioning", tenant=a.tenant, commit_rate=mbps * 1000,
        install_date=date(2019, 1, 7) + timedelta(days=rows.random.randrange(2500)) if live else None,
        custom_field_data={"monthly_cost": round(mbps**0.6 * rows.random.uniform(20, 45), 2)},
    )
    circuit.cid = f"{provider[:3].upper()}-{circuit.pk * 7919 % 900_000 + 100_000}"
    circuit.termination_a, circuit.termination_z = (
        rows.add(circuits.CircuitTermination, circuit=circuit, term_side=side, termination=end, port_speed=max(mbps, 1000) * 1000)
        for side, end in (("A", a), ("Z", z))
    )
    return circuit


def _bring_up(circuit: circuits.Circuit, port: Interface, subnet: Subnet) -> None:
    port.enabled, port.description = True, f"{circuit.provider.name} {circuit.cid}"
    subnet.assign(port)


def _link_subnet(network: Network, circuit: circuits.Circuit) -> Subnet:
    site = circuit.termination_a.termination
    return add_subnet(network, site, block("100.64.0.0", circuit.pk, 29), "WAN", description=circuit.cid)


def connect_provider(installer: Installer, router: Unit, kind: str, provider: str, mbps: int, demarc: Unit | None) -> None:
    network, port = installer.network, router.free("copper")
    circuit = add_circuit(network, kind, provider, installer.site, network.catalog.provider_networks[provider], mbps)
    if demarc:
        installer.connect(port, demarc.free("front"), "cat6")
        installer.connect(demarc.free("rear"), circuit.termination_a, "cat6", 15)
    else:
        installer.connect(port, circuit.termination_a, "cat6", 5)
    _bring_up(circuit, port, _link_subnet(network, circuit))


def connect_sites(network: Network, provider: str, a: Unit, z: Unit) -> None:
    circuit = add_circuit(network, "Dark Fibre", provider, a.device.site, z.device.site, 10_000)
    subnet = _link_subnet(network, circuit)
    for router, termination in ((a, circuit.termination_a), (z, circuit.termination_z)):
        port = router.free("fibre")
        port.mtu = 9000
        network.cabling.connect(port, termination, "smf-os2", 30)
        _bring_up(circuit, port, subnet)
