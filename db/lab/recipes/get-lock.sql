-- Mends mutex: take a named lock in the server, around the transaction.
-- setup
CREATE TABLE item (id INT PRIMARY KEY, stock INT);
CREATE TABLE sale (id SERIAL);
INSERT INTO item VALUES (1, 1);
-- session buyer x2
SELECT GET_LOCK('item 1', 60) INTO @got;
-- stop unless @got
BEGIN;
SELECT stock INTO @left FROM item WHERE id = 1;
-- stop unless @left > 0
UPDATE item SET stock = @left - 1 WHERE id = 1;
INSERT INTO sale VALUES ();
COMMIT;
-- finally
DO RELEASE_LOCK('item 1');
-- check at most one unit is sold
SELECT COUNT(*) <= 1 FROM sale;
