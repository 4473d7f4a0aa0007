-- Mends version-bump: also mark the lock as taken.
-- setup
CREATE TABLE item (id INT PRIMARY KEY, stock INT);
CREATE TABLE sale (id SERIAL);
INSERT INTO item VALUES (1, 1);
CREATE TABLE locks (id INT PRIMARY KEY, version INT, taken BOOL);
INSERT INTO locks VALUES (1, 0, FALSE);
-- session buyer x2
SELECT version INTO @version FROM locks WHERE id = 1;
UPDATE locks SET version = version + 1, taken = TRUE WHERE id = 1 AND version = @version AND NOT taken;
SET @got = @rows;
-- stop unless @got
BEGIN;
SELECT stock INTO @left FROM item WHERE id = 1;
-- stop unless @left > 0
UPDATE item SET stock = @left - 1 WHERE id = 1;
INSERT INTO sale VALUES ();
COMMIT;
-- finally
-- stop unless @got
UPDATE locks SET taken = FALSE WHERE id = 1;
-- check at most one unit is sold
SELECT COUNT(*) <= 1 FROM sale;
