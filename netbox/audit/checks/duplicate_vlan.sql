-- VLAN IDs used twice at one site
-- NetBox prevents this only inside a VLAN group.
SELECT s.name AS site, v.vid, group_concat(v.name, ', ') AS vlans, group_concat(v.id, ', ') AS ids
FROM vlans v JOIN sites s ON s.id = v.site_id
WHERE v.group_id IS NULL
GROUP BY s.id, v.vid HAVING count(*) > 1
