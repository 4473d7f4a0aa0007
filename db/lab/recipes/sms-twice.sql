-- Send a text if none is recorded, and then record it.
-- setup
CREATE TABLE notice (phone VARCHAR(20), KEY (phone));
CREATE TABLE sent (id SERIAL);
-- session sender x2
BEGIN;
SELECT COUNT(*) INTO @earlier FROM notice WHERE phone = '+12025550100';
-- stop unless @earlier = 0
# The provider is outside the transaction: no rollback takes a text back.
-- connection 2
INSERT INTO sent VALUES ();
-- connection 1
INSERT INTO notice VALUES ('+12025550100');
COMMIT;
-- check the phone gets exactly one text
SELECT COUNT(*) = 1 FROM sent;
