-- Count rows twice while another session inserts one.
-- setup
CREATE TABLE account (id INT PRIMARY KEY, balance INT);
CREATE TABLE seen (amount INT);
INSERT INTO account VALUES (1, 50), (2, 50);
-- session opener
INSERT INTO account VALUES (3, 50);
-- session reader
BEGIN;
SELECT COUNT(*) INTO @before FROM account WHERE balance > 0;
SELECT COUNT(*) INTO @after FROM account WHERE balance > 0;
COMMIT;
INSERT INTO seen VALUES (@after - @before);
-- check both counts agree
SELECT COUNT(*) = 0 FROM seen WHERE amount <> 0;
