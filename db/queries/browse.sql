-- name: BrowseEdition :one
SELECT CAST(COALESCE(MAX(edition), 0) AS SIGNED) FROM product_edit;

-- name: BrowseNoteEdit :exec
INSERT INTO product_edit (sku, edition) VALUES /*repeat*/ (?, ?) /*end*/ ON DUPLICATE KEY UPDATE edition = VALUES(edition);

-- name: BrowseEntries :many
SELECT p.sku, p.name, p.variant, p.group_name, p.price, p.position, p.hidden, CAST(COALESCE(LENGTH(product_page.picture), 0) AS SIGNED) AS picture_length
FROM product p FORCE INDEX (PRIMARY) LEFT JOIN product_page ON product_page.sku = p.sku
WHERE p.sku > sqlc.arg(after) ORDER BY p.sku LIMIT ?;

-- name: BrowseEntriesEdited :many
SELECT p.sku, p.name, p.variant, p.group_name, p.price, p.position, p.hidden, CAST(COALESCE(LENGTH(product_page.picture), 0) AS SIGNED) AS picture_length
FROM product_edit e FORCE INDEX (product_edit_by_edition) JOIN product p ON p.sku = e.sku LEFT JOIN product_page ON product_page.sku = p.sku
WHERE e.edition > sqlc.arg(since) LIMIT ?;

-- name: BrowseStock :many
SELECT sku, stock, incoming, untracked FROM product FORCE INDEX (PRIMARY)
WHERE sku IN (sqlc.slice(skus)) AND hidden = FALSE AND (stock > 0 OR untracked = TRUE);

-- name: BrowseStockInGroups :many
SELECT sku, stock, incoming, untracked FROM product FORCE INDEX (product_by_group)
WHERE group_name IN (sqlc.slice(group_names)) AND hidden = FALSE AND (stock > 0 OR untracked = TRUE);

-- name: BrowseOffers :many
SELECT p.sku, p.name, p.variant, p.group_name, p.price, p.stock, p.incoming, p.expected_on, p.untracked, p.tax_class, p.hidden, p.limit_per_customer, p.sale_starts_at,
       product_page.picture, CAST(NOW(6) AS DATETIME(6)) AS `now`
FROM product p FORCE INDEX (PRIMARY) LEFT JOIN product_page ON product_page.sku = p.sku
WHERE p.sku IN (sqlc.slice(skus));

-- name: BrowseOffersInGroups :many
SELECT p.sku, p.name, p.variant, p.group_name, p.price, p.stock, p.incoming, p.expected_on, p.untracked, p.tax_class, p.hidden, p.limit_per_customer, p.sale_starts_at,
       product_page.picture, CAST(NOW(6) AS DATETIME(6)) AS `now`
FROM product p FORCE INDEX (product_by_group) LEFT JOIN product_page ON product_page.sku = p.sku
WHERE p.group_name IN (sqlc.slice(group_names)) AND p.hidden = FALSE
ORDER BY p.position, p.sku;
