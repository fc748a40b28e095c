-- Active sites with no active router
-- A router is a device whose role has "router" in its name or slug. Replace this check if yours differ.
SELECT id, name AS site
FROM sites
WHERE status = 'active' AND id NOT IN (
  SELECT d.site_id FROM device_roles r JOIN devices d ON d.role_id = r.id
  WHERE d.status = 'active' AND r.name || ' ' || r.slug LIKE '%router%')
ORDER BY name
