-- The addresses of a product's pictures after the first, one on each line.
ALTER TABLE product_page ADD COLUMN more_pictures MEDIUMTEXT NULL;
