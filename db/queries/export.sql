-- name: ExportOrders :many
SELECT * FROM orders WHERE id > sqlc.arg(after) AND id < sqlc.arg(before_id) ORDER BY id LIMIT ?;

-- name: ExportMovements :many
SELECT * FROM movement FORCE INDEX (PRIMARY)
WHERE sku > sqlc.arg(sku) OR (sku = sqlc.arg(sku) AND version > sqlc.arg(version))
ORDER BY sku, version LIMIT ?;

-- name: ProductLabels :many
SELECT sku, name, variant, group_name FROM product FORCE INDEX (PRIMARY) WHERE sku IN (sqlc.slice(skus));

-- name: ProductGroupsAfter :many
SELECT DISTINCT group_name FROM product FORCE INDEX (product_by_group) WHERE group_name > sqlc.arg(after) ORDER BY group_name LIMIT ?;

-- name: ProductGroupEnds :many
SELECT group_name, CAST(MAX(position) + 1 AS SIGNED) AS next_position FROM product FORCE INDEX (product_by_group)
WHERE group_name IN (sqlc.slice(group_names)) GROUP BY group_name;

-- name: ExportPaidOrders :many
SELECT * FROM orders FORCE INDEX (orders_by_status)
WHERE status = 'paid' AND expires_at IS NULL AND id > sqlc.arg(after) ORDER BY id LIMIT ?;
