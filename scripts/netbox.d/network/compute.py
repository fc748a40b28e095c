"""A data centre's cluster and its virtual machines."""

from collections import Counter

from ipam.models import Service
from virtualization import models as virtualization

from .addressing import AddressPlan
from .equipment import Installer, Unit

# Each workload's platform, processors, memory in GB and TCP port.
WORKLOADS: dict[str, tuple[str, int, int, int]] = {
    "web": ("Debian", 2, 4, 443),
    "app": ("Debian", 4, 16, 8443),
    "db": ("Debian", 8, 64, 5432),
    "dir": ("Windows Server", 4, 8, 636),
}


def add_cluster(installer: Installer, addresses: AddressPlan, hosts: list[Unit]) -> None:
    rows, catalog, site = installer.rows, installer.catalog, installer.site
    cluster = rows.add(
        virtualization.Cluster, name=f"{installer.code}-prod", type=catalog.cluster_type, scope=site, tenant=site.tenant
    )
    counts: Counter[str] = Counter()
    for host in hosts:
        host.device.cluster = cluster
        for workload in rows.random.choices(list(WORKLOADS), weights=(5, 4, 2, 1), k=rows.random.randint(1, 6)):
            platform, vcpus, memory, port = WORKLOADS[workload]
            counts[workload] += 1
            machine = rows.add(
                virtualization.VirtualMachine, name=f"{installer.code}-{workload}{counts[workload]:02}",
                site=site, cluster=cluster, device=host.device, role=catalog.roles["Server"],
                tenant=rows.random.choice(list(catalog.tenants.values())), platform=catalog.platforms[platform],
                vcpus=vcpus, memory=memory * 1024, disk=rows.random.choice((40, 80, 250, 1000)) * 1000,
            )
            interface = rows.add(
                virtualization.VMInterface, virtual_machine=machine, name="eth0",
                mode="access", untagged_vlan=addresses.vlans["Servers"],
            )
            installer.network.add_mac(interface)
            if rows.chance(0.1):
                machine.status = rows.random.choice(("offline", "planned"))
                continue
            addresses.make_primary(machine, interface, "Servers")
            rows.add(Service, parent=machine, name=workload, port_mappings=[f"tcp/{port}"])
