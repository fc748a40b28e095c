-- Active devices with several power supplies and one source
-- Each cabled supply is followed up through PDUs. Either they meet, or only one is cabled.
WITH RECURSIVE ports AS MATERIALIZED (
  SELECT id, device_id, cable_id FROM power_ports
), outlets AS MATERIALIZED (
  SELECT cable_id, power_port_id FROM power_outlets WHERE cable_id IS NOT NULL
), steps AS MATERIALIZED (
  SELECT p.id, o.power_port_id AS inlet FROM ports p JOIN outlets o ON o.cable_id = p.cable_id WHERE inlet IS NOT NULL
), upstream(device_id, port) AS (
  SELECT device_id, id FROM ports
  WHERE cable_id IS NOT NULL AND device_id IN (SELECT device_id FROM ports GROUP BY 1 HAVING count(*) > 1)
  UNION
  SELECT u.device_id, s.inlet FROM upstream u JOIN steps s ON s.id = u.port
), single AS MATERIALIZED (
  SELECT device_id, min(port) AS port FROM upstream WHERE port NOT IN (SELECT id FROM steps) GROUP BY 1 HAVING count(*) = 1
)
SELECT d.id, d.name AS device, f.name AS feed
FROM single s CROSS JOIN devices d ON d.id = s.device_id
JOIN ports p ON p.id = s.port LEFT JOIN power_feeds f ON f.cable_id = p.cable_id
WHERE d.status = 'active'
ORDER BY d.name COLLATE natsort
