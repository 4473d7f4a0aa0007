-- Read two accounts while money moves between them.
-- setup
CREATE TABLE account (id INT PRIMARY KEY, balance INT);
CREATE TABLE seen (amount INT);
INSERT INTO account VALUES (1, 50), (2, 50);
-- session mover
BEGIN;
UPDATE account SET balance = balance - 10 WHERE id = 1;
UPDATE account SET balance = balance + 10 WHERE id = 2;
COMMIT;
-- session reader
BEGIN;
SELECT balance INTO @first FROM account WHERE id = 1;
SELECT balance INTO @second FROM account WHERE id = 2;
COMMIT;
INSERT INTO seen VALUES (@first + @second);
-- check the reader saw all the money
SELECT COUNT(*) = 0 FROM seen WHERE amount <> 100;
