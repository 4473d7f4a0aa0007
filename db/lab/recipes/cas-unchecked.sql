-- Subtract if the version matches, and never check the stock.
-- setup
CREATE TABLE item (id INT PRIMARY KEY, stock INT, version INT);
CREATE TABLE sale (id SERIAL);
INSERT INTO item VALUES (1, 1, 0);
-- session buyer x2
BEGIN;
SELECT stock, version INTO @left, @version FROM item WHERE id = 1;
UPDATE item SET stock = @left - 1, version = version + 1 WHERE id = 1 AND version = @version;
-- retry unless @rows = 1
INSERT INTO sale VALUES ();
COMMIT;
-- check at most one unit is sold
SELECT COUNT(*) <= 1 FROM sale;
