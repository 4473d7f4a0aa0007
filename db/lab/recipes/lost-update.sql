-- Two sessions read a balance, and each writes it back with a deposit.
-- setup
CREATE TABLE account (id INT PRIMARY KEY, balance INT);
CREATE TABLE deposit (amount INT);
INSERT INTO account VALUES (1, 0);
-- session payer x2
BEGIN;
SELECT balance INTO @balance FROM account WHERE id = 1;
UPDATE account SET balance = @balance + 10 WHERE id = 1;
INSERT INTO deposit VALUES (10);
COMMIT;
-- check the balance has every deposit
SELECT balance = (SELECT SUM(amount) FROM deposit) FROM account;
