-- Disabled interfaces with a connected cable
-- Either the link is not in use or the record is out of date.
SELECT i.id, d.name AS device, i.name AS interface, i.cable_id
FROM interfaces i CROSS JOIN cables c ON c.id = i.cable_id CROSS JOIN devices d ON d.id = i.device_id
WHERE i.enabled = 0 AND i.cable_id IS NOT NULL AND c.status = 'connected'
ORDER BY d.name COLLATE natsort, i.name COLLATE natsort
