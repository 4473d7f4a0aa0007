-- Raise a lock row's version, and count that as holding the lock.
-- setup
CREATE TABLE item (id INT PRIMARY KEY, stock INT);
CREATE TABLE sale (id SERIAL);
INSERT INTO item VALUES (1, 1);
CREATE TABLE locks (id INT PRIMARY KEY, version INT);
INSERT INTO locks VALUES (1, 0);
-- session buyer x2
SELECT version INTO @version FROM locks WHERE id = 1;
UPDATE locks SET version = version + 1 WHERE id = 1 AND version = @version;
-- stop unless @rows = 1
BEGIN;
SELECT stock INTO @left FROM item WHERE id = 1;
-- stop unless @left > 0
UPDATE item SET stock = @left - 1 WHERE id = 1;
INSERT INTO sale VALUES ();
COMMIT;
-- check at most one unit is sold
SELECT COUNT(*) <= 1 FROM sale;
