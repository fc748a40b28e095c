"""Checks the bulk-inserted rows against NetBox's own logic, which inserting them skipped."""

import json
import sys
from pathlib import Path
from typing import Any

from dcim.models import CablePath
from django.conf import settings
from django.core.exceptions import ValidationError

from .rows import Rows

MANIFEST: Path = Path(__file__).with_name("planted.json")


def _spread(rows: list[Any], count: int) -> list[int]:
    return [row.pk for row in rows[:: len(rows) // count + 1]]


def check_rows(rows: Rows, mistakes: list[dict[str, Any]], sample: int = 20) -> None:
    planted = {(row["type"], row["id"]) for mistake in mistakes for row in mistake["objects"]}
    for model in rows.models():
        label = model._meta.label_lower
        for row in model.objects.filter(pk__in=_spread(rows.of(model), sample)):
            try:
                if (label, row.pk) not in planted:
                    row.full_clean()
            except ValidationError as error:
                sys.exit(f"NetBox would refuse {label} {row.pk} ({row}): {error}")


def check_paths(rows: Rows, sample: int = 300) -> None:
    for ours in CablePath.objects.filter(pk__in=_spread(rows.of(CablePath), sample)):
        theirs = CablePath.from_origin(ours.origins)
        for field in ("path", "is_active", "is_complete", "is_split"):
            if getattr(ours, field) != getattr(theirs, field):
                sys.exit(f"cable path {ours.pk} has {field} {getattr(ours, field)}, but NetBox traces {getattr(theirs, field)}")


def check_manifest(planted: dict[str, Any]) -> None:
    if json.loads(MANIFEST.read_text(encoding="utf-8")) != planted:
        fresh = Path(settings.NETBOX_ROOT, MANIFEST.name)
        fresh.write_text(json.dumps(planted, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
        sys.exit(f"what was planted has changed. If you meant that, run: cp {fresh} {MANIFEST}")
