-- MAC addresses assigned more than once
-- Subinterfaces and bonds that borrow a port's address appear here too. Needs NetBox 4.2.
SELECT mac_address, group_concat(id, ', ') AS ids
FROM mac_addresses
WHERE assigned_object_type IS NOT NULL
GROUP BY 1 HAVING count(*) > 1
