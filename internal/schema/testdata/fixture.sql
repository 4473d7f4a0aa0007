-- Each statement would fail, or change the result, if it ran twice or not at all.
ALTER TABLE orders RENAME COLUMN total TO amount, ADD COLUMN paid BIGINT NOT NULL DEFAULT 0, DROP COLUMN reference;
CREATE INDEX orders_by_phone ON orders (phone);
ALTER TABLE orders RENAME INDEX orders_by_phone TO orders_by_number, DROP INDEX orders_by_status;
UPDATE orders SET paid = paid + amount + SLEEP(0.002) WHERE /* batches of orders */ TRUE;
CREATE TABLE history (order_id VARBINARY(24) NOT NULL, note VARCHAR(50) NOT NULL); -- no key; so doubles would stay
INSERT INTO history SELECT e.order_id, CONCAT(e.kind, '; -- it''s ', e.version)
FROM order_event e WHERE /* batches of order_event e */ TRUE;
INSERT INTO history VALUES ('', 'once?');
DELETE FROM order_event WHERE /* batches of order_event */ TRUE AND kind <> 'paid';
RENAME TABLE order_event TO replaced, history TO order_event;
UPDATE product SET price = price + 1 /* few rows */;
DROP TABLE replaced;
