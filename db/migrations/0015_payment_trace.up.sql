-- A payment of the wrong amount is kept, and a refund says whether it restocked.
-- The rename fences old nodes, whose steps would take such an order off refund_due.
ALTER TABLE order_event RENAME COLUMN created_at TO happened_at;

ALTER TABLE order_event
    ADD COLUMN amount    BIGINT  NOT NULL DEFAULT 0,     -- of a wrong payment
    ADD COLUMN restocked BOOLEAN;                        -- a refund put shipped goods back on sale: NULL in older rows

ALTER TABLE orders ADD COLUMN wrong_payment BOOLEAN NOT NULL DEFAULT FALSE;
