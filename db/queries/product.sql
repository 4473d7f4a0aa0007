-- Locking reads name the primary key: on another index both servers would lock
-- rows out of order, whatever ORDER BY says. They also end after half a second in all, in each
-- server's own words: the limit on lock waits is a second or two, and starts anew at each row.

-- name: ProductLevels :many
SELECT sku, stock, deficit, committed, incoming, untracked, expected_on, tax_class, version, revision, price, hidden, low_stock, group_name, limit_per_customer, sale_starts_at,
       CAST(NOW(6) AS DATETIME(6)) AS `now`
FROM product FORCE INDEX (PRIMARY) WHERE sku IN (sqlc.slice(skus)) ORDER BY sku;

-- name: ProductLevelsForUpdate :many
/*M! SET STATEMENT max_statement_time = 0.5 FOR */ SELECT /*+ MAX_EXECUTION_TIME(500) */ sku, stock, deficit, committed, incoming, untracked, expected_on, tax_class, version, revision, price, hidden, low_stock, group_name, limit_per_customer, sale_starts_at,
       CAST(NOW(6) AS DATETIME(6)) AS `now`
FROM product FORCE INDEX (PRIMARY) WHERE sku IN (sqlc.slice(skus)) ORDER BY sku FOR UPDATE;

-- name: ProductLock :exec
/*M! SET STATEMENT max_statement_time = 0.5 FOR */ SELECT /*+ MAX_EXECUTION_TIME(500) */ COUNT(*)
FROM product FORCE INDEX (PRIMARY) WHERE sku IN (sqlc.slice(skus)) FOR UPDATE;

-- name: ProductLockUnchanged :exec
-- Fails as RowCountCheck does, unless every version is the one that was read. Versions only rise, so their sum tells.
/*M! SET STATEMENT max_statement_time = 0.5 FOR */ SELECT /*+ MAX_EXECUTION_TIME(500) */ (SELECT 1 UNION ALL SELECT 1 FROM DUAL WHERE locked.products <> CAST(sqlc.arg(products) AS SIGNED) OR locked.versions <> CAST(sqlc.arg(versions) AS SIGNED))
FROM (SELECT COUNT(*) AS products, SUM(version) AS versions FROM product FORCE INDEX (PRIMARY) WHERE sku IN (sqlc.slice(skus)) FOR UPDATE) AS locked;

-- name: ProductsSkipLocked :many
SELECT sku FROM product FORCE INDEX (PRIMARY) WHERE sku IN (sqlc.slice(skus)) FOR UPDATE SKIP LOCKED;

-- The next two never insert, since products are never deleted. They are upserts
-- because no other statement gives many rows different values. Assignments
-- run left to right, so the column that the condition reads comes last.

-- name: ProductCompareAndSet :exec
INSERT INTO product (sku, stock, deficit, committed, incoming, version) VALUES /*repeat*/ (?, ?, ?, ?, ?, ?) /*end*/
ON DUPLICATE KEY UPDATE
    stock     = IF(version = VALUES(version), VALUES(stock), stock),
    deficit   = IF(version = VALUES(version), VALUES(deficit), deficit),
    committed = IF(version = VALUES(version), VALUES(committed), committed),
    incoming  = IF(version = VALUES(version), VALUES(incoming), incoming),
    version   = IF(version = VALUES(version), version + 1, version);

-- name: ProductTakeIfEnough :exec
INSERT INTO product (sku, committed, revision) VALUES /*repeat*/ (?, sqlc.arg(units), ?) /*end*/
ON DUPLICATE KEY UPDATE
    version   = IF(stock >= VALUES(committed) AND revision = VALUES(revision), version + 1, version),
    committed = IF(stock >= VALUES(committed) AND revision = VALUES(revision), committed + VALUES(committed), committed),
    stock     = IF(stock >= VALUES(committed) AND revision = VALUES(revision), stock - VALUES(committed), stock);

-- name: ProductGetMany :many
SELECT sqlc.embed(product), product_page.description, product_page.picture, product_page.more_pictures
FROM product FORCE INDEX (PRIMARY) LEFT JOIN product_page ON product_page.sku = product.sku
WHERE product.sku IN (sqlc.slice(skus));

-- name: ProductList :many
SELECT sqlc.embed(product), product_page.description, product_page.picture, product_page.more_pictures
FROM product LEFT JOIN product_page ON product_page.sku = product.sku
WHERE product.sku > sqlc.arg(after) ORDER BY product.sku LIMIT ?;

-- name: ProductSKUsInGroup :many
SELECT sku FROM product FORCE INDEX (product_by_group) WHERE group_name = ?;

-- name: ProductsInGroups :many
SELECT sku, hidden, group_name, limit_per_customer, sale_starts_at FROM product FORCE INDEX (product_by_group) WHERE group_name IN (sqlc.slice(group_names));

-- name: ProductSave :exec
INSERT INTO product (sku, price, name, variant, position, hidden, low_stock, group_name, limit_per_customer, sale_starts_at, untracked, expected_on, tax_class)
VALUES /*repeat*/ (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) /*end*/
ON DUPLICATE KEY UPDATE
    price = VALUES(price), name = VALUES(name), variant = VALUES(variant), position = VALUES(position),
    hidden = VALUES(hidden), low_stock = VALUES(low_stock), group_name = VALUES(group_name),
    untracked = VALUES(untracked), expected_on = VALUES(expected_on), tax_class = VALUES(tax_class),
    limit_per_customer = VALUES(limit_per_customer), sale_starts_at = VALUES(sale_starts_at),
    version = version + 1, revision = revision + 1;

-- name: ProductSetRules :exec
INSERT INTO product (sku, limit_per_customer, sale_starts_at) VALUES /*repeat*/ (?, ?, ?) /*end*/
ON DUPLICATE KEY UPDATE
    limit_per_customer = VALUES(limit_per_customer), sale_starts_at = VALUES(sale_starts_at),
    version = version + 1, revision = revision + 1;

-- name: ProductPageSave :exec
INSERT INTO product_page (sku, description, picture, more_pictures) VALUES /*repeat*/ (?, ?, ?, ?) /*end*/
ON DUPLICATE KEY UPDATE description = VALUES(description), picture = VALUES(picture), more_pictures = VALUES(more_pictures);

-- name: CatalogLock :exec
INSERT INTO catalog (only_row) VALUES (1) ON DUPLICATE KEY UPDATE only_row = only_row;

-- name: ProductGroupEnd :one
SELECT CAST(COALESCE(MAX(position) + 1, 0) AS SIGNED) FROM product FORCE INDEX (product_by_group) WHERE group_name = ?;

-- name: ProductGroupsInAnyCase :many
SELECT DISTINCT group_name FROM product FORCE INDEX (product_by_group)
WHERE group_name <> '' AND LOWER(CONVERT(group_name USING utf8mb4)) COLLATE utf8mb4_bin = LOWER(CAST(sqlc.arg(group_name) AS CHAR)) LIMIT 100;

-- name: ProductsLimited :many
SELECT sku FROM product FORCE INDEX (product_by_limit) WHERE limit_per_customer > 0 AND hidden = FALSE LIMIT ?;
