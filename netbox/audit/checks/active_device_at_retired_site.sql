-- Active devices at retired sites
-- Either the device moved or its status was never changed.
SELECT d.id, d.name AS device, s.name AS site
FROM sites s JOIN devices d ON d.site_id = s.id
WHERE s.status = 'retired' AND d.status = 'active'
ORDER BY d.name COLLATE natsort
