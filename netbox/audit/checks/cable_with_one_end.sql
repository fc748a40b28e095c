-- Connected cables with nothing at one end
-- Deleting a device leaves its cables behind.
SELECT c.id, c.label, coalesce(e.ends, 0) AS ends
FROM cables c LEFT JOIN (
  SELECT cable_id, count(DISTINCT cable_end) AS ends FROM cable_terminations GROUP BY 1
) e ON e.cable_id = c.id
WHERE c.status = 'connected' AND coalesce(e.ends, 0) < 2
