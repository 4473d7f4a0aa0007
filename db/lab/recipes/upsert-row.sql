-- Mends missing-row: make the name unique, and insert or lock its row in one statement.
-- setup
CREATE TABLE item (id INT PRIMARY KEY, stock INT);
CREATE TABLE sale (id SERIAL);
INSERT INTO item VALUES (1, 1);
CREATE TABLE locks (name VARCHAR(20) PRIMARY KEY);
-- session buyer x2
BEGIN;
INSERT INTO locks VALUES ('item 1') ON DUPLICATE KEY UPDATE name = name;
SELECT stock INTO @left FROM item WHERE id = 1;
-- stop unless @left > 0
UPDATE item SET stock = @left - 1 WHERE id = 1;
INSERT INTO sale VALUES ();
COMMIT;
-- check at most one unit is sold
SELECT COUNT(*) <= 1 FROM sale;
