"""Cables, and the end-to-end paths that NetBox would have traced had each been saved alone."""

from itertools import chain

from circuits.models import CircuitTermination
from dcim import models as dcim
from dcim.models.device_components import PathEndpoint
from dcim.utils import object_to_path_node
from django.db.models import Model

from .rows import Rows

COLOURS: dict[str, str] = {"cat6": "2196f3", "smf-os2": "ffeb3b", "power": "111111"}


class Cabling:
    def __init__(self, rows: Rows) -> None:
        self._rows = rows
        self._far_end: dict[Model, Model] = {}
        self._rear_of: dict[Model, tuple[Model, int]] = {}
        self._front_of: dict[tuple[Model, int], Model] = {}

    def far_end(self, port: Model) -> Model:
        return self._far_end[port]

    def connect(self, a: Model, b: Model, kind: str, metres: int, status: str = "connected") -> dcim.Cable:
        cable = self._rows.add(
            dcim.Cable, type=kind, status=status, color=COLOURS[kind], length=metres, length_unit="m", _abs_length=metres
        )
        if kind != "power":
            cable.label = f"C{cable.pk:05}"
        for end, port, other in (("A", a, b), ("B", b, a)):
            port.cable, port.cable_end = cable, end
            self._rows.add(dcim.CableTermination, cable=cable, cable_end=end, termination=port)
            self._far_end[port] = other
        return cable

    def move_far_end(self, port: Model, new: Model) -> None:
        old = self._far_end[port]
        termination = self._rows.find(dcim.CableTermination, cable=old.cable, cable_end=old.cable_end)
        termination.termination = new
        termination.cache_related_objects()
        new.cable, new.cable_end, old.cable, old.cable_end = old.cable, old.cable_end, None, None
        del self._far_end[old]
        self._far_end |= {port: new, new: port}

    def map_ports(self, front: dcim.FrontPort, rear: dcim.RearPort, position: int) -> None:
        self._rows.add(dcim.PortMapping, device=front.device, front_port=front, rear_port=rear, rear_port_position=position)
        self._rear_of[front] = (rear, position)
        self._front_of[rear, position] = front

    def add_paths(self) -> None:
        for origin in self._far_end:
            if isinstance(origin, PathEndpoint):
                steps = self._trace(origin)
                path = [[object_to_path_node(step)] for step in steps]
                origin._path = self._rows.add(
                    dcim.CablePath, path=path, _nodes=list(chain(*path)), is_complete=True,
                    is_active=all(step.status == "connected" for step in steps if isinstance(step, dcim.Cable)),
                )

    def _trace(self, port: Model) -> list[Model]:
        """Knows only the shapes that the generator builds, all of which are complete."""
        steps, position = [], 1
        while True:
            far = self._far_end[port]
            steps += [port, port.cable, far]
            if isinstance(far, dcim.FrontPort):
                port, position = self._rear_of[far]
            elif isinstance(far, dcim.RearPort):
                port, position = self._front_of[far, position], 1
            elif isinstance(far, CircuitTermination):
                port = far.circuit.termination_z if far.term_side == "A" else far.circuit.termination_a
                if port._provider_network:
                    return [*steps, port, port._provider_network]
            else:
                return steps
