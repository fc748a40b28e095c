"""Creates the users behind the tokens, which arrive as NAME=TOKEN arguments."""

import sys

import django

django.setup()

from core.models import ObjectType
from dcim.models import Site
from django.db.models import Q
from users.models import ObjectPermission, Token, User

# What the limited user may view: these types within a few sites, and the shared ones in full.
SITE_PATHS: dict[str, str] = {"site": "id", "rack": "site_id", "device": "site_id", "interface": "device__site_id"}
SHARED_TYPES: list[str] = ["region", "manufacturer", "devicetype", "devicerole", "platform"]
LIMITED_SITES: int = 3


def allow_view(user: User, name: str, types: Q, constraints: dict[str, object] | None = None) -> None:
    permission = ObjectPermission.objects.create(name=name, actions=["view"], constraints=constraints)
    permission.object_types.set(ObjectType.objects.filter(types))
    permission.users.add(user)


def add_token(user: User, text: str, write: bool = False) -> None:
    if text.startswith("nbt_"):
        key, secret = text.removeprefix("nbt_").split(".")
        Token(user=user, version=2, key=key, token=secret, write_enabled=write).save()
    else:
        Token(user=user, version=1, token=text, write_enabled=write).save()


def main(tokens: dict[str, str]) -> None:
    reader = User.objects.create_user("ferrule-reader")
    allow_view(reader, "View everything", Q())
    add_token(reader, tokens["NETBOX_TOKEN"])
    add_token(reader, tokens["NETBOX_V1_TOKEN"])

    add_token(User.objects.create_superuser("ferrule-writer"), tokens["NETBOX_WRITE_TOKEN"], write=True)

    limited = User.objects.create_user("ferrule-limited")
    in_use = Site.objects.filter(devices__isnull=False).distinct().order_by("id")
    sites = list(in_use.values_list("id", flat=True)[:LIMITED_SITES])
    for model, path in SITE_PATHS.items():
        allow_view(limited, f"View some {model}s", Q(app_label="dcim", model=model), {f"{path}__in": sites})
    allow_view(limited, "View shared types", Q(app_label="dcim", model__in=SHARED_TYPES))
    add_token(limited, tokens["NETBOX_LIMITED_TOKEN"])


main(dict(argument.split("=") for argument in sys.argv[1:]))
