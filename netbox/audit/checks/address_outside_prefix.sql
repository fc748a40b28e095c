-- IP addresses that no prefix of their VRF contains
-- Either the address is mistyped or its network was never recorded.
SELECT a.id, a.address, v.name AS vrf
FROM ip_addresses a LEFT JOIN vrfs v ON v.id = a.vrf_id
WHERE NOT EXISTS (SELECT 1 FROM prefixes p WHERE ip_within(a.address, p.prefix) AND p.vrf_id IS a.vrf_id)
ORDER BY a.address COLLATE ip
