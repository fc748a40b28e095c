-- IP addresses whose mask differs from their prefix's
-- The prefix is the smallest that contains the address. Host routes (/32, /128), containers and
-- pools are left out.
SELECT id, address, prefix FROM (
  SELECT a.id, a.address, p.prefix, p.status, p.is_pool, max(masklen(p.prefix)) AS length
  FROM ip_addresses a JOIN prefixes p ON ip_within(a.address, p.prefix) AND p.vrf_id IS a.vrf_id
  GROUP BY a.id)
WHERE masklen(address) != length AND ip_count(address) > 1 AND status != 'container' AND NOT is_pool
ORDER BY address COLLATE ip
