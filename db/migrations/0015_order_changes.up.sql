-- The rename fences old nodes, whose steps act on a whole order whatever has been shipped or refunded.
ALTER TABLE order_event RENAME COLUMN created_at TO happened_at;

-- Payments, shipments and refunds are entries of the history. Both columns are JSON.
ALTER TABLE order_event
    ADD COLUMN details  MEDIUMTEXT, -- NULL if the kind says it all, as it does in rows from before this column
    ADD COLUMN previous MEDIUMTEXT; -- what the event overwrote in the order's row, so that the feed can show earlier versions

-- This rename fences their placing, which would record no currency and index no reference.
ALTER TABLE orders RENAME COLUMN fingerprint TO request_digest;

-- The fields that no query reads share one JSON column, which a bare order leaves NULL.
ALTER TABLE orders
    ADD COLUMN wrong_payment BOOLEAN      NOT NULL DEFAULT FALSE,
    ADD COLUMN currency      VARBINARY(3) NOT NULL DEFAULT '',
    ADD COLUMN details       MEDIUMTEXT;

-- A batch of bare orders leaves these out.
ALTER TABLE orders
    ALTER COLUMN phone SET DEFAULT '',
    ALTER COLUMN email SET DEFAULT '',
    ALTER COLUMN ship_name SET DEFAULT '',
    ALTER COLUMN ship_address SET DEFAULT '',
    ALTER COLUMN reference SET DEFAULT '';

UPDATE orders
SET currency = COALESCE((SELECT JSON_UNQUOTE(JSON_EXTRACT(value, '$.currency')) FROM setting WHERE name = 'shop'), 'USD')
WHERE /* batches of orders */ TRUE;

-- The orders that have a reference. It stands in for a partial index, as refund_due does.
CREATE TABLE order_reference (
    reference VARBINARY(1020) NOT NULL,
    order_id  VARBINARY(24)   NOT NULL,
    PRIMARY KEY (reference, order_id)
) ENGINE = InnoDB;

INSERT INTO order_reference (reference, order_id)
SELECT o.reference, o.id FROM orders o WHERE /* batches of orders o */ TRUE AND LENGTH(o.reference) > 0;

ALTER TABLE product ADD COLUMN tax_class VARBINARY(64) NOT NULL DEFAULT 'standard';
