"""What all sites share: regions, tenants, roles, device types, providers and custom fields."""

from circuits import models as circuits
from core.models import ObjectType
from dcim import models as dcim
from django.apps import apps
from django.db.models import Model
from django.utils.text import slugify
from extras import models as extras
from ipam import models as ipam
from netaddr import IPNetwork
from tenancy import models as tenancy
from virtualization import models as virtualization

from . import hardware
from .rows import Rows, named

# Each region's parent, then the time zone of the sites that lie directly in it.
REGIONS: dict[str, tuple[str | None, str | None]] = {
    "North America": (None, None),
    "United States": ("North America", None),
    "US East": ("United States", "America/New_York"),
    "US Central": ("United States", "America/Chicago"),
    "US West": ("United States", "America/Los_Angeles"),
    "Canada": ("North America", "America/Toronto"),
    "Europe": (None, None),
    "United Kingdom": ("Europe", "Europe/London"),
    "Continental Europe": ("Europe", "Europe/Berlin"),
    "Asia Pacific": (None, "Asia/Singapore"),
}
# Each role's part of a device name, then its colour.
DEVICE_ROLES: dict[str, tuple[str, str]] = {
    "Router": ("rtr", "9c27b0"),
    "Core Switch": ("core", "3f51b5"),
    "Access Switch": ("sw", "2196f3"),
    "Leaf Switch": ("leaf", "00bcd4"),
    "Server": ("srv", "4caf50"),
    "Access Point": ("ap", "ffc107"),
    "Console Server": ("con", "795548"),
    "PDU": ("pdu", "607d8b"),
    "Patch Panel": ("pp", "9e9e9e"),
}
TENANTS: list[str] = ["Corporate IT", "Retail", "Logistics", "Research"]
MPLS_PROVIDERS: list[str] = ["Longline Carrier", "Meridian Transit"]
INTERNET_PROVIDERS: list[str] = ["Brightpath Fibre", "Harbour Broadband", "Skyreach Internet"]
SUPPORT_TIERS: list[str] = ["gold", "silver", "bronze"]


def by_name[M: Model](model: type[M], *names: str, **fields: object) -> dict[str, M]:
    return {name: model.objects.create(**named(name), **fields) for name in names}


class Catalog:
    """Few enough rows to save one by one, which lets NetBox keep its trees."""

    def __init__(self, rows: Rows) -> None:
        self.regions: dict[str, dcim.Region] = {}
        for name, (parent, _) in REGIONS.items():
            self.regions |= by_name(dcim.Region, name, parent=self.regions.get(parent))
        self.site_groups = by_name(dcim.SiteGroup, "Data Centre", "Campus", "Branch")
        (units,) = by_name(tenancy.TenantGroup, "Business Units").values()
        self.tenants = by_name(tenancy.Tenant, *TENANTS, group=units)
        self.tags = by_name(extras.Tag, "PCI", "Critical", "Monitored", "Refresh 2027")

        self.rack_roles = by_name(dcim.RackRole, "Network", "Access", "Compute")
        self.roles: dict[str, dcim.DeviceRole] = {}
        for name, (_, colour) in DEVICE_ROLES.items():
            self.roles |= by_name(dcim.DeviceRole, name, color=colour, vm_role=name == "Server")
        self.makers = by_name(dcim.Manufacturer, *sorted({h.maker for h in hardware.ALL}))
        self.platforms = by_name(
            dcim.Platform, *sorted({h.platform for h in hardware.ALL if h.platform}), "Debian", "Windows Server"
        )
        self.device_types = {h.model: self._device_type(rows, h) for h in hardware.ALL}

        self.ip_roles = by_name(ipam.Role, "Management", "Users", "Voice", "Guest", "Servers", "WAN")
        self.vrfs = {
            name: ipam.VRF.objects.create(name=name, rd=f"64512:{number}", tenant=self.tenants["Corporate IT"])
            for name, number in (("Guest", 40), ("Lab", 90))
        }
        self.registry = ipam.RIR.objects.create(**named("Private and documentation space"), is_private=True)
        for prefix in ("10.0.0.0/8", "172.16.0.0/12", "100.64.0.0/10", "2001:db8::/32"):
            ipam.Aggregate.objects.create(prefix=IPNetwork(prefix), rir=self.registry)
        rows.add(ipam.Prefix, prefix=IPNetwork("2001:db8::/32"), status="container", tenant=self.tenants["Corporate IT"])

        self.circuit_types = by_name(circuits.CircuitType, "MPLS", "Internet", "Dark Fibre")
        self.providers = by_name(circuits.Provider, *MPLS_PROVIDERS, *INTERNET_PROVIDERS)
        self.provider_networks = {
            name: circuits.ProviderNetwork.objects.create(provider=provider, name=f"{name} backbone")
            for name, provider in self.providers.items()
        }
        (self.cluster_type,) = by_name(virtualization.ClusterType, "Proxmox").values()
        (self.contact_role,) = by_name(tenancy.ContactRole, "Operations").values()
        self.desks = {
            name: tenancy.Contact.objects.create(name=f"{name} service desk", email=f"{slugify(name)}@example.com")
            for name in TENANTS
        }
        self._custom_fields()

    def _device_type(self, rows: Rows, spec: hardware.Hardware) -> dcim.DeviceType:
        device_type = dcim.DeviceType.objects.create(
            manufacturer=self.makers[spec.maker], model=spec.model, slug=slugify(spec.model),
            u_height=spec.height, is_full_depth=spec.height > 1,
        )
        templates = {}
        for use, ports in spec.ports.items():
            model = apps.get_model("dcim", f"{ports.model.__name__}Template")
            templates[use] = [rows.add(model, device_type=device_type, name=n, **ports.fields) for n in ports.names]
        for outlet in templates.get("outlet", []):
            outlet.power_port = templates["inlet"][0]
        for front, rear, position in spec.mappings():
            rows.add(
                dcim.PortTemplateMapping, device_type=device_type, front_port=templates["front"][front],
                rear_port=templates["rear"][rear], rear_port_position=position,
            )
        return device_type

    def _custom_fields(self) -> None:
        object_type = ObjectType.objects.get_for_model
        tiers = extras.CustomFieldChoiceSet.objects.create(
            name="Support tiers", extra_choices=[[tier, tier.title()] for tier in SUPPORT_TIERS]
        )
        for model, name, kind, options in (
            (dcim.Site, "cost_centre", "text", {}),
            (dcim.Site, "headcount", "integer", {}),
            (dcim.Site, "backup_site", "object", {"related_object_type": object_type(dcim.Site)}),
            (dcim.Device, "config_backup", "boolean", {}),
            (dcim.Device, "warranty_end", "date", {}),
            (dcim.Device, "support_tier", "select", {"choice_set": tiers}),
            (circuits.Circuit, "monthly_cost", "decimal", {}),
        ):
            field = extras.CustomField.objects.create(name=name, type=kind, **options)
            field.object_types.add(object_type(model))
