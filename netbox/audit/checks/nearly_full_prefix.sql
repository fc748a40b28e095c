-- Prefixes that are more than 90% used
-- Use is counted as NetBox does: addresses, and ranges marked as utilised. Containers, link
-- networks (/30 and smaller) and prefixes marked as utilised are full by design.
WITH ranges AS MATERIALIZED (
  SELECT vrf_id, host(start_address) AS first, host(end_address) AS last, size FROM ip_ranges WHERE mark_utilized = 1
), nets AS MATERIALIZED (
  SELECT id, prefix, vrf_id, ip_count(prefix) - iif(is_pool OR family(prefix) = 6, 0, 2) AS usable
  FROM prefixes
  WHERE status != 'container' AND mark_utilized = 0 AND ip_count(prefix) BETWEEN 8 AND 1 << 32
), pools AS MATERIALIZED (
  SELECT n.id, r.first, r.last, r.size
  FROM ranges r JOIN nets n ON ip_within(r.first, n.prefix) AND ip_within(r.last, n.prefix) AND r.vrf_id IS n.vrf_id
), hosts AS MATERIALIZED (
  SELECT DISTINCT p.id, host(a.address) AS host
  FROM ip_addresses a JOIN prefixes p ON ip_within(a.address, p.prefix) AND p.vrf_id IS a.vrf_id
), uses AS (
  SELECT id, size FROM pools
  UNION ALL
  SELECT id, 1 FROM hosts h
  WHERE NOT EXISTS (SELECT 1 FROM pools r WHERE r.id = h.id AND h.host COLLATE ip BETWEEN r.first AND r.last)
)
SELECT n.id, n.prefix, sum(u.size) AS used, n.usable, round(100.0 * sum(u.size) / n.usable, 1) AS percent
FROM nets n JOIN uses u ON u.id = n.id
GROUP BY n.id HAVING used > 0.9 * n.usable
ORDER BY percent DESC
