-- Read a write that is then rolled back.
-- setup
CREATE TABLE account (id INT PRIMARY KEY, balance INT);
CREATE TABLE seen (amount INT);
INSERT INTO account VALUES (1, 50), (2, 50);
-- session writer
BEGIN;
UPDATE account SET balance = 0 WHERE id = 1;
ROLLBACK;
-- session reader
BEGIN;
SELECT balance INTO @balance FROM account WHERE id = 1;
COMMIT;
INSERT INTO seen VALUES (@balance);
-- check the reader saw only what was committed
SELECT COUNT(*) = 0 FROM seen WHERE amount <> 50;
