-- Mends sms-twice: claim the text under a unique index, commit, and only then send it.
-- setup
CREATE TABLE notice (phone VARCHAR(20) PRIMARY KEY);
CREATE TABLE sent (id SERIAL);
-- session sender x2
BEGIN;
INSERT INTO notice VALUES ('+12025550100');
COMMIT;
INSERT INTO sent VALUES ();
-- check the phone gets exactly one text
SELECT COUNT(*) = 1 FROM sent;
