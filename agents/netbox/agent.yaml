name: netbox
description: Answers questions about a NetBox network exactly, through SQL.

model:
  provider: anthropic
  name: auto

instructions:
  file: instructions.md

tools:
  - name: netbox
    type: netbox

# What the web chat offers with no model.
actions:
  - label: SQL console
    tool: netbox_sql
    edit: query
    browse: Tables
    input:
      query: |
        SELECT d.name, s.name AS site, r.name AS role, t.model, d.status
        FROM devices d
        JOIN sites s ON s.id = d.site_id
        JOIN device_roles r ON r.id = d.role_id
        JOIN device_types t ON t.id = d.device_type_id
        LIMIT 500
  - label: Tables
    tool: netbox_tables

  - label: Devices by site
    group: Inventory
    question: How many devices does each site have?
    tool: netbox_sql
    edit: query
    input:
      title: Devices by site
      query: |
        SELECT s.name AS site, count(d.id) AS devices
        FROM sites s
        LEFT JOIN devices d ON d.site_id = s.id
        GROUP BY s.id
        ORDER BY devices DESC, site
  - label: Hardware models
    group: Inventory
    question: Which hardware models do we run most?
    tool: netbox_sql
    edit: query
    input:
      title: Active devices by model
      query: |
        SELECT m.name AS manufacturer, t.model, count(*) AS devices
        FROM devices d
        JOIN device_types t ON t.id = d.device_type_id
        JOIN manufacturers m ON m.id = t.manufacturer_id
        WHERE d.status = 'active'
        GROUP BY t.id
        ORDER BY devices DESC, t.model
  - label: Devices not in service
    group: Inventory
    question: Which devices are not active, and where are they?
    tool: netbox_sql
    edit: query
    input:
      title: Devices that are not active
      query: |
        SELECT d.name, d.status, s.name AS site, k.name AS rack
        FROM devices d
        JOIN sites s ON s.id = d.site_id
        LEFT JOIN racks k ON k.id = d.rack_id
        WHERE d.status <> 'active'
        ORDER BY d.status, d.name
  - label: Circuits by provider
    group: Inventory
    question: How much bandwidth do we buy from each provider?
    tool: netbox_sql
    edit: query
    input:
      title: Active circuits by provider
      query: |
        SELECT p.name AS provider, sum(c.commit_rate) / 1000.0 AS committed_mbps, count(*) AS circuits
        FROM circuits c
        JOIN providers p ON p.id = c.provider_id
        WHERE c.status = 'active'
        GROUP BY p.id
        ORDER BY committed_mbps DESC

  - label: Fullest prefixes
    group: Addresses and capacity
    question: Which IPv4 prefixes are closest to full?
    description: Counts the addresses recorded in each active prefix of /29 or larger, in its own VRF. Address ranges are not counted.
    tool: netbox_sql
    edit: query
    input:
      title: The 25 fullest IPv4 prefixes
      query: |
        SELECT p.prefix,
               round(100.0 * count(DISTINCT host(a.address)) / (ip_count(p.prefix) - 2), 1) AS percent_used,
               count(DISTINCT host(a.address)) AS addresses
        FROM prefixes p
        JOIN ip_addresses a ON ip_within(a.address, p.prefix) AND a.vrf_id IS p.vrf_id
        WHERE p.family = 4 AND p.status = 'active' AND masklen(p.prefix) <= 29
        GROUP BY p.id
        ORDER BY percent_used DESC, p.id
        LIMIT 25
  - label: VLANs and prefixes
    group: Addresses and capacity
    question: Which prefixes are on each site's VLANs?
    tool: netbox_sql
    edit: query
    input:
      title: VLANs and their prefixes
      query: |
        SELECT coalesce(s.name, g.name) AS site_or_group, v.vid, v.name AS vlan, p.prefix
        FROM vlans v
        LEFT JOIN sites s ON s.id = v.site_id
        LEFT JOIN vlan_groups g ON g.id = v.group_id
        LEFT JOIN prefixes p ON p.vlan_id = v.id
        ORDER BY site_or_group, v.vid
  - label: Free ports
    group: Addresses and capacity
    question: How many free ports does each site have?
    description: Counts Ethernet interfaces with no cable on active devices, leaving out management ports.
    tool: netbox_sql
    edit: query
    input:
      title: Free ports by site
      query: |
        SELECT s.name AS site, count(*) AS free_ports
        FROM interfaces i
        JOIN devices d ON d.id = i.device_id
        JOIN sites s ON s.id = d.site_id
        WHERE i.cable_id IS NULL AND i.mgmt_only = 0 AND i.mark_connected = 0
          AND i.type LIKE '%base-%' AND d.status = 'active'
        GROUP BY s.id
        ORDER BY free_ports DESC, site
  - label: Rack space
    group: Addresses and capacity
    question: Which racks have the least room left?
    description: Counts the units that a device occupies on either face. Reservations are not counted.
    tool: netbox_sql
    edit: query
    input:
      title: Free units by rack
      query: |
        WITH RECURSIVE taken(rack_id, unit, top) AS (
          SELECT d.rack_id, d.position, d.position + t.u_height
          FROM devices d JOIN device_types t ON t.id = d.device_type_id
          WHERE d.position IS NOT NULL AND t.u_height > 0
          UNION SELECT rack_id, unit + 0.5, top FROM taken WHERE unit + 0.5 < top
        )
        SELECT s.name AS site, k.name AS rack, k.u_height - count(DISTINCT taken.unit) / 2.0 AS free_units, k.u_height
        FROM racks k
        JOIN sites s ON s.id = k.site_id
        LEFT JOIN taken ON taken.rack_id = k.id
        GROUP BY k.id
        ORDER BY free_units, site, rack

  - label: Audit
    group: Audits
    question: What mistakes are in NetBox?
    tool: netbox_audit
