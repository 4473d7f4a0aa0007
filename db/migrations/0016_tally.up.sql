-- The rename fences old nodes, which would sell without adding to a tally. Their steps are fenced already.
ALTER TABLE buyer RENAME COLUMN holds TO hold_ids;

-- What a customer has towards one limit, so that an order need not read their earlier ones.
-- A missing tally is counted from the orders when it is needed, so there is no backfill.
CREATE TABLE tally (
    name    VARBINARY(300) NOT NULL PRIMARY KEY, -- the customer, a space, and 16 hex digits for the SKU or the group
    version BIGINT         NOT NULL,
    stamp   BIGINT         NOT NULL, -- of the products' revisions; with any other, the units are void
    units   BIGINT         NOT NULL
) ENGINE = InnoDB;

DELETE FROM buyer WHERE /* batches of buyer */ TRUE AND name LIKE 'customer:%';
