-- Mends none: keep a row for each unit, and take one that nobody has locked.
-- setup
CREATE TABLE unit (id INT PRIMARY KEY, sold BOOL);
CREATE TABLE sale (unit_id INT);
INSERT INTO unit VALUES (1, FALSE), (2, FALSE);
-- session buyer x2
BEGIN;
SELECT id INTO @id FROM unit WHERE NOT sold ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED;
-- stop unless @id IS NOT NULL
UPDATE unit SET sold = TRUE WHERE id = @id;
INSERT INTO sale VALUES (@id);
COMMIT;
-- check no unit is sold twice
SELECT COUNT(*) = COUNT(DISTINCT unit_id) FROM sale;
