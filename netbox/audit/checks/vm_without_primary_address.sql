-- Active virtual machines with no primary address
-- Monitoring and automation cannot reach them.
SELECT id, name AS virtual_machine
FROM virtual_machines
WHERE status = 'active' AND primary_ip4_id IS NULL AND primary_ip6_id IS NULL
ORDER BY name COLLATE natsort
