-- Active devices with no platform
-- Automation picks its driver by platform. Devices with no interfaces need none.
SELECT d.id, d.name AS device, s.name AS site
FROM devices d JOIN sites s ON s.id = d.site_id
WHERE d.status = 'active' AND d.platform_id IS NULL
  AND EXISTS (SELECT 1 FROM interfaces i WHERE i.device_id = d.id)
ORDER BY d.name COLLATE natsort
