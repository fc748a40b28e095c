-- Cables with a different untagged VLAN at each end
-- Traffic leaks from one VLAN to the other. Only ports that are cabled directly and both have one count.
WITH ports AS MATERIALIZED (
  SELECT id, device_id, name, cable_id, cable_end, untagged_vlan_id AS vlan_id
  FROM interfaces WHERE cable_id IS NOT NULL AND untagged_vlan_id IS NOT NULL
)
SELECT a.id, da.name AS device, a.name AS interface, va.vid,
  b.id AS peer_id, db.name AS peer_device, b.name AS peer_interface, vb.vid AS peer_vid
FROM ports a JOIN ports b ON b.cable_id = a.cable_id AND a.cable_end < b.cable_end AND a.vlan_id != b.vlan_id
CROSS JOIN vlans va ON va.id = a.vlan_id
CROSS JOIN vlans vb ON vb.id = b.vlan_id AND vb.vid != va.vid
CROSS JOIN devices da ON da.id = a.device_id
CROSS JOIN devices db ON db.id = b.device_id
