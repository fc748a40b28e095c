-- Prefixes recorded twice in one VRF
-- Their addresses are counted under both.
SELECT p.prefix, v.name AS vrf, group_concat(p.id, ', ') AS ids
FROM prefixes p LEFT JOIN vrfs v ON v.id = p.vrf_id
GROUP BY p.prefix, p.vrf_id HAVING count(*) > 1
