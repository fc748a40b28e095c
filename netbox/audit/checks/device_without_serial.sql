-- Active devices with no serial number
-- Support cases and stock-taking need one.
SELECT d.id, d.name AS device, s.name AS site
FROM devices d JOIN sites s ON s.id = d.site_id
WHERE d.status = 'active' AND d.serial = ''
ORDER BY d.name COLLATE natsort
