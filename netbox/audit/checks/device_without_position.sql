-- Devices in a rack with no position
-- Their units look free. Devices of no height, such as upright PDUs and blades, are left out.
SELECT d.id, d.name AS device, r.name AS rack, t.u_height
FROM devices d JOIN device_types t ON t.id = d.device_type_id JOIN racks r ON r.id = d.rack_id
WHERE d.rack_id IS NOT NULL AND d.position IS NULL AND t.u_height > 0
ORDER BY d.name COLLATE natsort
