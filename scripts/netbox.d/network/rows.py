"""Collects rows in memory and inserts them in bulk, far faster than saving each."""

import random
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from typing import Any

from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection
from django.db.models import Model
from django.utils.text import slugify
from extras.models import Tag, TaggedItem

FOUNDED: datetime = datetime(2022, 3, 1, 9, tzinfo=UTC)


def named(name: str) -> dict[str, str]:
    return {"name": name, "slug": slugify(name)}


def _backdate(model: type[Model], rows: list[Any]) -> None:
    """Dates rows over the years before the changelog starts, in the order of their IDs."""
    for field in model._meta.concrete_fields:
        if field.name in ("created", "last_updated"):
            field.auto_now = field.auto_now_add = False
            for row in rows:
                setattr(row, field.name, FOUNDED + timedelta(minutes=2_000_000 * row.pk // len(rows)))


class Rows:
    """Rows have their IDs from the start, so they can refer to each other in any order."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self._rows: dict[type[Model], list[Any]] = defaultdict(list)

    def of[M: Model](self, model: type[M]) -> list[M]:
        return self._rows[model]

    def find[M: Model](self, model: type[M], **fields: object) -> M:
        (row,) = (r for r in self.of(model) if all(getattr(r, k) == v for k, v in fields.items()))
        return row

    def add[M: Model](self, model: type[M], /, **fields: object) -> M:
        """Adds a row without calling save(), so the caller sets whatever save() would derive."""
        row = model(id=len(self.of(model)) + 1, **fields)
        if hasattr(row, "cache_related_objects"):
            row.cache_related_objects()
        self.of(model).append(row)
        return row

    def link(self, row: Model, field: str, *others: Model) -> None:
        """Adds to a many-to-many field."""
        relation = row._meta.get_field(field)
        for other in others:
            ends = {relation.m2m_field_name(): row, relation.m2m_reverse_field_name(): other}
            self.add(relation.remote_field.through, **ends)

    def tag(self, row: Model, tag: Tag) -> None:
        self.add(TaggedItem, content_object=row, tag=tag)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def insert(self) -> None:
        """Must run in a transaction, at whose end PostgreSQL checks the references."""
        with connection.cursor() as cursor:
            for model, rows in self._rows.items():
                _backdate(model, rows)
                model.objects.bulk_create(rows, batch_size=2000)
                cursor.execute(f"ANALYZE {model._meta.db_table}")
            for statement in connection.ops.sequence_reset_sql(no_style(), list(self._rows)):
                cursor.execute(statement)

    def refresh_caches(self) -> None:
        for command in ("calculate_cached_counts", "rebuild_prefixes", "rebuild_config_context_cache"):
            call_command(command, skip_checks=True)

    def models(self) -> list[type[Model]]:
        return list(self._rows)
