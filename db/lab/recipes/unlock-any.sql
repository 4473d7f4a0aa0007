-- Insert a lock row, and always delete it by name, even after losing.
-- setup
CREATE TABLE item (id INT PRIMARY KEY, stock INT);
CREATE TABLE sale (id SERIAL);
INSERT INTO item VALUES (1, 1);
CREATE TABLE locks (name VARCHAR(20) PRIMARY KEY, owner BIGINT);
-- session buyer x2
INSERT INTO locks VALUES ('item 1', CONNECTION_ID());
BEGIN;
SELECT stock INTO @left FROM item WHERE id = 1;
-- stop unless @left > 0
UPDATE item SET stock = @left - 1 WHERE id = 1;
INSERT INTO sale VALUES ();
COMMIT;
-- finally
DELETE FROM locks WHERE name = 'item 1';
-- session loser
# A third buyer, whose INSERT was refused, has only its unlock left to run.
DELETE FROM locks WHERE name = 'item 1';
-- check at most one unit is sold
SELECT COUNT(*) <= 1 FROM sale;
