"""A changelog: real edits to the inserted rows, recorded as NetBox records them."""

from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import UUID

from circuits.models import Circuit
from dcim import models as dcim
from extras.models import JournalEntry
from ipam.models import VLAN
from users.models import User
from virtualization.models import VirtualMachine
from wireless.models import WirelessLAN

from .rows import Rows
from .secrets import SECRETS

START: datetime = datetime(2026, 10, 1, 8, tzinfo=UTC)
SPAN: timedelta = timedelta(days=90)


class Changelog:
    """Spreads a known number of changes, in order, over the span."""

    def __init__(self, rows: Rows, changes: int) -> None:
        self._random = rows.random
        self._users = {name: User.objects.create_user(name) for name in ("noc", "netops", "field-tech", "automation")}
        seconds = sorted(self._random.sample(range(int(SPAN.total_seconds())), changes))
        self._times = (START + timedelta(seconds=s) for s in seconds)

    def create(self, user: str, row: Any, message: str) -> None:
        row.save()
        self._record(user, row, "create", message)

    def update(self, user: str, row: Any, message: str, **fields: object) -> None:
        row = type(row).objects.get(pk=row.pk)
        row.snapshot()
        for name, value in fields.items():
            setattr(row, name, value)
        row.save()
        self._record(user, row, "update", message)

    def delete(self, user: str, row: Any, message: str) -> None:
        row = type(row).objects.get(pk=row.pk)
        row.snapshot()
        self._record(user, row, "delete", message)
        row.delete()

    def _record(self, user: str, row: Any, action: str, message: str) -> None:
        time = next(self._times)
        stamps = {"last_updated": time} | ({"created": time} if action == "create" else {})
        type(row).objects.filter(pk=row.pk).update(**stamps)
        row.refresh_from_db()
        change = row.to_objectchange(action)
        change.user, change.message = self._users[user], message
        change.request_id = UUID(int=self._random.getrandbits(128), version=4)
        change.save()
        type(change).objects.filter(pk=change.pk).update(time=time)


def _routine_edit(log: Changelog, rows: Rows, desks: list[dcim.Interface]) -> None:
    random = rows.random
    ticket = f"CHG{random.randint(10_000, 99_999)}"
    match random.choices(("desk", "firmware", "memory", "bandwidth"), weights=(5, 3, 2, 1))[0]:
        case "desk":
            log.update("field-tech", random.choice(desks), "", description=f"Desk {random.randint(100, 480)}")
        case "firmware":
            device = random.choice([d for d in rows.of(dcim.Device) if d.platform and d.status == "active"])
            log.update("automation", device, "Nightly sync", comments=f"Firmware upgraded under {ticket}.")
        case "memory":
            machine = random.choice(rows.of(VirtualMachine))
            machine.memory += 4096
            log.update("automation", machine, f"{ticket}: more memory", memory=machine.memory)
        case "bandwidth":
            circuit = random.choice([c for c in rows.of(Circuit) if c.commit_rate <= 500_000])
            circuit.commit_rate *= 2
            log.update("netops", circuit, f"{ticket}: bandwidth upgrade", commit_rate=circuit.commit_rate)


def write(rows: Rows) -> None:
    routine = len(rows.of(dcim.Device)) // 10
    log = Changelog(rows, 2 * routine + 9)
    desks = [port for port in rows.of(dcim.Interface) if port.mark_connected]
    albany, switch = rows.find(dcim.Site, name="Albany"), rows.find(dcim.Device, name="alb-sw02")

    vlan = VLAN(vid=150, name="Event", group=rows.of(VLAN)[0].group, tenant=albany.tenant)
    log.create("netops", vlan, "For the open day")
    for _ in range(routine):
        _routine_edit(log, rows, desks)
    log.delete("netops", vlan, "The open day is over")
    log.update("netops", rows.of(WirelessLAN)[0], "Quarterly rotation", auth_psk=SECRETS["wireless.wirelesslan auth_psk"])
    log.update("noc", switch, "No power on either supply", status="failed")
    log.update("field-tech", switch, "Replaced under warranty", status="active", serial="CI7RMA40218")
    log.create("field-tech", JournalEntry(assigned_object=switch, kind="success", comments="Chassis swapped."), "")
    for _ in range(routine):
        _routine_edit(log, rows, desks)
    log.update("netops", albany, "", description="Head office")
    for name, message in (("rdu-rtr01", "Shut down for building work"), ("smf-rtr01", "Does not boot after a power cut")):
        router = rows.find(dcim.Device, name=name)
        dcim.Device.objects.filter(pk=router.pk).update(status="active")  # As it was before this change.
        log.update("noc", router, message, status=router.status)
