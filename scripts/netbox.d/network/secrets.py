"""Dummy secrets in each place where NetBox shows one to a read-only token."""

from core.models import DataSource
from extras import models as extras
from vpn import models as vpn
from wireless.models import WirelessLAN

from .equipment import Network

# Keyed by object type and field. One search for the shared prefix finds any leak.
SECRETS: dict[str, str] = {
    place: f"PLANTED-SECRET-{suffix}"
    for place, suffix in {
        "wireless.wirelesslan auth_psk": "wifi",
        "core.objectchange prechange_data": "old-wifi",
        "vpn.ikepolicy preshared_key": "ike",
        "ipam.fhrpgroup auth_key": "vrrp",
        "extras.webhook secret": "webhook",
        "extras.webhook additional_headers": "webhook-header",
        "extras.webhook payload_url": "webhook-url",
        "core.datasource parameters": "git",
        "extras.configcontext data": "snmp",
        "dcim.device local_context_data": "bgp",
    }.items()
}


def plant(network: Network) -> list[dict[str, str]]:
    rows = network.rows
    wlan = rows.add(
        WirelessLAN, ssid="Staff", auth_type="wpa-personal", auth_cipher="aes",
        auth_psk=SECRETS["core.objectchange prechange_data"],  # Until the history rotates it.
    )
    for unit in network.units.values():
        for radio in unit.ports.get("radio", []):
            rows.link(radio, "wireless_lans", wlan)

    proposal = rows.add(
        vpn.IKEProposal, name="AES-256", authentication_method="preshared-keys",
        encryption_algorithm="aes-256-cbc", authentication_algorithm="hmac-sha256", group=14,
    )
    policy = rows.add(vpn.IKEPolicy, name="Branch backup", version=2, preshared_key=SECRETS["vpn.ikepolicy preshared_key"])
    rows.link(policy, "proposals", proposal)

    # No event rule uses the webhook and the data source is off, so neither is ever called.
    rows.add(
        extras.Webhook, name="Ticket system", secret=SECRETS["extras.webhook secret"],
        payload_url=f"https://tickets.invalid/hooks/{SECRETS['extras.webhook payload_url']}",
        additional_headers=f"X-Api-Key: {SECRETS['extras.webhook additional_headers']}",
    )
    rows.add(
        DataSource, name="Config templates", type="git", source_url="https://git.invalid/templates.git", enabled=False,
        parameters={"username": "netbox", "password": SECRETS["core.datasource parameters"]},
    )
    rows.add(
        extras.ConfigContext, name="Monitoring",
        data={"ntp_servers": ["ntp1.example.com", "ntp2.example.com"], "snmp_community": SECRETS["extras.configcontext data"]},
    )
    network.units["alb-rtr01"].device.local_context_data = {"bgp": {"password": SECRETS["dcim.device local_context_data"]}}
    return [dict(zip(("type", "field"), place.split()), value=value) for place, value in SECRETS.items()]
