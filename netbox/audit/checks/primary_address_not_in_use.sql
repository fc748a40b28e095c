-- Active devices whose primary address is reserved or deprecated
-- The address may be handed to something else.
SELECT d.id, d.name AS device, a.address, a.status
FROM ip_addresses a JOIN devices d ON d.primary_ip4_id = a.id OR d.primary_ip6_id = a.id
WHERE a.status IN ('reserved', 'deprecated') AND d.status = 'active'
ORDER BY d.name COLLATE natsort
