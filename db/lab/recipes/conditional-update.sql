-- Mends none: subtract only if the stock suffices.
-- setup
CREATE TABLE item (id INT PRIMARY KEY, stock INT);
CREATE TABLE sale (id SERIAL);
INSERT INTO item VALUES (1, 1);
-- session buyer x2
BEGIN;
UPDATE item SET stock = stock - 1 WHERE id = 1 AND stock > 0;
-- stop unless @rows = 1
INSERT INTO sale VALUES ();
COMMIT;
-- check at most one unit is sold
SELECT COUNT(*) <= 1 FROM sale;
