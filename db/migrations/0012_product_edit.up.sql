-- An older node would edit products without a note in product_edit. Each of its edits names this column, and now fails.
ALTER TABLE catalog RENAME COLUMN id TO only_row;

-- The last edit of each product, from which nodes bring their index of the catalogue up to date.
-- Editions are numbered under the lock on catalog, and so commit in order. No sale writes here.
CREATE TABLE product_edit (
    sku     VARBINARY(128) NOT NULL PRIMARY KEY,
    edition BIGINT         NOT NULL,
    KEY product_edit_by_edition (edition)
) ENGINE = InnoDB;
