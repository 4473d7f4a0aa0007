-- Each node orders and searches the catalogue in its own memory, so only edits and imports still paid for this index.
ALTER TABLE product DROP KEY product_by_name;
