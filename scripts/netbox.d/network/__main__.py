"""Usage: python -m network small|large"""

import sys

import django

django.setup()

from django.db import transaction

from . import history, mistakes, plan, secrets, verify
from .cabling import Cabling
from .catalog import Catalog
from .equipment import Network
from .rows import Rows


def main(size: str) -> None:
    rows = Rows(seed=1)
    network = Network(rows, Catalog(rows), Cabling(rows))
    plan.build_small(network)
    # Planted before the network grows, so that both sizes share the list, IDs included.
    planted = {"mistakes": mistakes.plant(network), "secrets": secrets.plant(network)}
    if size == "large":
        plan.grow(network, devices=5_000, interfaces=100_000)
    network.cabling.add_paths()
    rows.insert()
    history.write(rows)
    rows.refresh_caches()
    verify.check_rows(rows, planted["mistakes"])
    verify.check_paths(rows)
    verify.check_manifest(planted)


with transaction.atomic():
    main(sys.argv[1])
