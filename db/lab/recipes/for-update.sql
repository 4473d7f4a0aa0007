-- Mends none: lock the row while reading it.
-- setup
CREATE TABLE item (id INT PRIMARY KEY, stock INT);
CREATE TABLE sale (id SERIAL);
INSERT INTO item VALUES (1, 1);
-- session buyer x2
BEGIN;
SELECT stock INTO @left FROM item WHERE id = 1 FOR UPDATE;
-- stop unless @left > 0
UPDATE item SET stock = @left - 1 WHERE id = 1;
INSERT INTO sale VALUES ();
COMMIT;
-- check at most one unit is sold
SELECT COUNT(*) <= 1 FROM sale;
