-- Mends lease-unfenced: lock the lease in the transaction, and check its token.
-- setup
CREATE TABLE item (id INT PRIMARY KEY, stock INT);
CREATE TABLE sale (id SERIAL);
INSERT INTO item VALUES (1, 1);
CREATE TABLE lease (id INT PRIMARY KEY, live BOOL, token INT);
INSERT INTO lease VALUES (1, FALSE, 0);
-- session buyer x2
UPDATE lease SET live = TRUE, token = (@token := token + 1) WHERE id = 1 AND NOT live;
-- stop unless @rows = 1
BEGIN;
SELECT token INTO @latest FROM lease WHERE id = 1 FOR UPDATE;
-- stop unless @latest = @token
SELECT stock INTO @left FROM item WHERE id = 1;
-- stop unless @left > 0
UPDATE item SET stock = @left - 1 WHERE id = 1;
INSERT INTO sale VALUES ();
COMMIT;
-- finally
UPDATE lease SET live = FALSE WHERE id = 1 AND token = @token;
-- session clock
# The lease may end at any moment.
UPDATE lease SET live = FALSE WHERE id = 1;
-- check at most one unit is sold
SELECT COUNT(*) <= 1 FROM sale;
