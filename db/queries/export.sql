-- name: ExportOrders :many
SELECT * FROM orders WHERE id > sqlc.arg(after) ORDER BY id LIMIT ?;

-- name: ExportMovements :many
SELECT * FROM movement FORCE INDEX (PRIMARY)
WHERE sku > sqlc.arg(sku) OR (sku = sqlc.arg(sku) AND version > sqlc.arg(version))
ORDER BY sku, version LIMIT ?;

-- name: ProductLabels :many
SELECT sku, name, variant, group_name FROM product FORCE INDEX (PRIMARY) WHERE sku IN (sqlc.slice(skus));
