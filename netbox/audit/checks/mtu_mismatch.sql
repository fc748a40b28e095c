-- Cables with a different MTU at each end
-- Large frames are dropped one way. Only ports that are cabled directly and both have an MTU count.
WITH ports AS MATERIALIZED (
  SELECT id, device_id, name, cable_id, cable_end, mtu FROM interfaces WHERE cable_id IS NOT NULL AND mtu IS NOT NULL
)
SELECT a.id, da.name AS device, a.name AS interface, a.mtu,
  b.id AS peer_id, db.name AS peer_device, b.name AS peer_interface, b.mtu AS peer_mtu
FROM ports a JOIN ports b ON b.cable_id = a.cable_id AND a.cable_end < b.cable_end AND a.mtu != b.mtu
CROSS JOIN devices da ON da.id = a.device_id
CROSS JOIN devices db ON db.id = b.device_id
