-- Active sites with only one active circuit
-- One cut isolates the site. A circuit that ends at one of its locations counts. Needs NetBox 4.2.
WITH ends AS MATERIALIZED (
  SELECT iif(t.termination_type = 'dcim.site', t.termination_id, l.site_id) AS site_id, c.id, c.cid
  FROM circuit_terminations t JOIN circuits c ON c.id = t.circuit_id
  LEFT JOIN locations l ON t.termination_type = 'dcim.location' AND l.id = t.termination_id
  WHERE c.status = 'active'
)
SELECT s.id, s.name AS site, min(e.cid) AS circuit
FROM sites s JOIN ends e ON e.site_id = s.id
WHERE s.status = 'active'
GROUP BY s.id HAVING count(DISTINCT e.id) = 1
ORDER BY s.name
