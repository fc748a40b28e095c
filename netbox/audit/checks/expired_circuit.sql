-- Circuits that are active after their termination date
-- Either the contract was renewed or the circuit is gone. The date is compared with today's.
SELECT c.id, c.cid AS circuit, p.name AS provider, c.termination_date
FROM circuits c JOIN providers p ON p.id = c.provider_id
WHERE c.status = 'active' AND c.termination_date < date('now')
ORDER BY c.termination_date
