-- IP addresses recorded twice in one VRF
-- The mask does not matter. A group is allowed if all of it has a shared role, such as anycast.
SELECT host(a.address) AS address, v.name AS vrf, group_concat(a.id, ', ') AS ids
FROM ip_addresses a LEFT JOIN vrfs v ON v.id = a.vrf_id
GROUP BY 1, a.vrf_id
HAVING count(*) > 1 AND sum(coalesce(a.role, '') NOT IN ('anycast', 'vip', 'vrrp', 'hsrp', 'glbp', 'carp')) > 0
