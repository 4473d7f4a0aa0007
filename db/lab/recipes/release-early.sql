-- Insert a lock row, and delete it on a second connection before the commit.
-- setup
CREATE TABLE item (id INT PRIMARY KEY, stock INT);
CREATE TABLE sale (id SERIAL);
INSERT INTO item VALUES (1, 1);
CREATE TABLE locks (name VARCHAR(20) PRIMARY KEY, owner BIGINT);
-- session buyer x2
-- connection 2
INSERT INTO locks VALUES ('item 1', CONNECTION_ID());
-- connection 1
BEGIN;
SELECT stock INTO @left FROM item WHERE id = 1;
-- stop unless @left > 0
UPDATE item SET stock = @left - 1 WHERE id = 1;
INSERT INTO sale VALUES ();
-- connection 2
DELETE FROM locks WHERE name = 'item 1' AND owner = CONNECTION_ID();
-- connection 1
COMMIT;
-- check at most one unit is sold
SELECT COUNT(*) <= 1 FROM sale;
