-- Take a lock that only one process knows of.
-- setup
CREATE TABLE item (id INT PRIMARY KEY, stock INT);
CREATE TABLE sale (id SERIAL);
INSERT INTO item VALUES (1, 1);
-- session buyer x2
# Each buyer is on another node, and so has another mutex.
DO GET_LOCK(CONCAT('node ', @session), 60);
BEGIN;
SELECT stock INTO @left FROM item WHERE id = 1;
-- stop unless @left > 0
UPDATE item SET stock = @left - 1 WHERE id = 1;
INSERT INTO sale VALUES ();
COMMIT;
-- finally
DO RELEASE_LOCK(CONCAT('node ', @session));
-- check at most one unit is sold
SELECT COUNT(*) <= 1 FROM sale;
