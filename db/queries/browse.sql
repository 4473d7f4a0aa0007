-- A group takes the place of its first product that matches, so it is listed once.
-- The words are tested inside the index, and only a match costs a read of its row.

-- name: BrowsePage :many
SELECT p.sku, p.name, p.group_name FROM product p FORCE INDEX (product_by_name)
WHERE p.hidden = FALSE
  AND (p.name > sqlc.arg(after_name) OR (p.name = sqlc.arg(after_name) AND p.sku > sqlc.arg(after_sku)))
  AND p.name LIKE sqlc.arg(word1) AND p.name LIKE sqlc.arg(word2) AND p.name LIKE sqlc.arg(word3) AND p.name LIKE sqlc.arg(word4)
  AND (p.group_name = '' OR p.sku = (
      SELECT g.sku FROM product g FORCE INDEX (product_by_group)
      WHERE g.group_name = p.group_name AND g.hidden = FALSE
        AND g.name LIKE sqlc.arg(word1) AND g.name LIKE sqlc.arg(word2) AND g.name LIKE sqlc.arg(word3) AND g.name LIKE sqlc.arg(word4)
      ORDER BY g.group_name, g.hidden, g.sku LIMIT 1))
ORDER BY p.name, p.sku LIMIT ?;

-- name: BrowseOffers :many
SELECT p.sku, p.name, p.variant, p.group_name, p.price, p.stock, p.hidden, p.limit_per_customer, p.sale_starts_at,
       product_page.picture, CAST(NOW(6) AS DATETIME(6)) AS now
FROM product p FORCE INDEX (PRIMARY) LEFT JOIN product_page ON product_page.sku = p.sku
WHERE p.sku IN (sqlc.slice(skus));

-- name: BrowseOffersInGroups :many
SELECT p.sku, p.name, p.variant, p.group_name, p.price, p.stock, p.hidden, p.limit_per_customer, p.sale_starts_at,
       product_page.picture, CAST(NOW(6) AS DATETIME(6)) AS now
FROM product p FORCE INDEX (product_by_group) LEFT JOIN product_page ON product_page.sku = p.sku
WHERE p.group_name IN (sqlc.slice(group_names)) AND p.hidden = FALSE
ORDER BY p.position, p.sku;
