-- Lock a name's row FOR UPDATE, and insert it if there is none, with no unique index.
-- setup
CREATE TABLE item (id INT PRIMARY KEY, stock INT);
CREATE TABLE sale (id SERIAL);
INSERT INTO item VALUES (1, 1);
CREATE TABLE locks (name VARCHAR(20), KEY (name));
-- session buyer x2
BEGIN;
SELECT COUNT(*) INTO @found FROM locks WHERE name = 'item 1' FOR UPDATE;
INSERT INTO locks SELECT 'item 1' FROM DUAL WHERE @found = 0;
SELECT stock INTO @left FROM item WHERE id = 1;
-- stop unless @left > 0
UPDATE item SET stock = @left - 1 WHERE id = 1;
INSERT INTO sale VALUES ();
COMMIT;
-- check at most one unit is sold
SELECT COUNT(*) <= 1 FROM sale;
