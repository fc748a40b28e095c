"""NetBox's settings for a loopback test server. Every key here is a dummy."""

import os

_home: str = os.environ["NETBOX_ROOT"]
_redis: dict[str, str] = {"URL": f"unix://{_home}/redis/socket?db={os.environ['LAB_CACHE']}"}

ALLOWED_HOSTS: list[str] = ["127.0.0.1", "localhost"]
DATABASES: dict[str, dict[str, object]] = {
    "default": {
        "ENGINE": "django.db.backends.postgresql",
        "NAME": os.environ["LAB_DATABASE"],
        "USER": "netbox",
        "HOST": f"{_home}/postgres",
        "CONN_MAX_AGE": 300,
        "CONN_HEALTH_CHECKS": True,
    }
}
REDIS: dict[str, dict[str, str]] = {"tasks": _redis, "caching": _redis}
SECRET_KEY: str = "dummy" * 10
API_TOKEN_PEPPERS: dict[int, str] = {1: "dummy" * 10}

# The server calls nobody.
ISOLATED_DEPLOYMENT: bool = True
CENSUS_REPORTING_ENABLED: bool = False
COPILOT_ENABLED: bool = False
RELEASE_CHECK_URL: None = None

# Without this, the cause of a 500 is only mailed to administrators.
LOGGING: dict[str, object] = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"stderr": {"class": "logging.StreamHandler", "level": "ERROR"}},
    "root": {"handlers": ["stderr"]},
}
