-- Names are limited in characters, and one takes up to four bytes.
-- The index lets the dashboard find a limited product without reading all products.
ALTER TABLE product
    MODIFY group_name VARBINARY(1020) NOT NULL DEFAULT '',
    ADD KEY product_by_limit (limit_per_customer, hidden);

ALTER TABLE token
    MODIFY name VARBINARY(256) NOT NULL,
    ADD COLUMN created_by VARBINARY(400) NOT NULL DEFAULT ''; -- empty if it is not known
