-- Each of two doctors goes off call if the other is still on.
-- setup
CREATE TABLE doctor (id INT PRIMARY KEY, on_call BOOL);
INSERT INTO doctor VALUES (1, TRUE), (2, TRUE);
-- session doctor x2
BEGIN;
SELECT COUNT(*) INTO @on_call FROM doctor WHERE on_call;
-- stop unless @on_call > 1
UPDATE doctor SET on_call = FALSE WHERE id = @session;
COMMIT;
-- check somebody is on call
SELECT COUNT(*) >= 1 FROM doctor WHERE on_call;
