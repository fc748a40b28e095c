-- Active devices with no primary address
-- Monitoring and automation cannot reach them. Devices with no interfaces need none, and nor
-- do the members of a virtual chassis, apart from its master.
SELECT d.id, d.name AS device, s.name AS site
FROM devices d JOIN sites s ON s.id = d.site_id LEFT JOIN virtual_chassis c ON c.id = d.virtual_chassis_id
WHERE d.status = 'active' AND d.primary_ip4_id IS NULL AND d.primary_ip6_id IS NULL
  AND coalesce(c.master_id, d.id) = d.id
  AND EXISTS (SELECT 1 FROM interfaces i WHERE i.device_id = d.id)
ORDER BY d.name COLLATE natsort
