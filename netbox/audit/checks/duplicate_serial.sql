-- Devices that share a serial number
-- Usually a copied record. Letter case and spaces at the ends are ignored.
SELECT min(serial) AS serial, group_concat(coalesce(name, '#' || id), ', ') AS devices, group_concat(id, ', ') AS ids
FROM devices
WHERE trim(serial) != ''
GROUP BY upper(trim(serial)) HAVING count(*) > 1
