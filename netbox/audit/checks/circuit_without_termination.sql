-- Active circuits that end nowhere
-- Nobody can tell which site depends on them.
SELECT c.id, c.cid AS circuit, p.name AS provider
FROM circuits c JOIN providers p ON p.id = c.provider_id
WHERE c.status = 'active' AND c.id NOT IN (SELECT circuit_id FROM circuit_terminations)
ORDER BY c.cid
