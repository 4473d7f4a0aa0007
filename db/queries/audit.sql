-- The audit shares no query with the code that it checks.

-- name: AuditProducts :many
SELECT sku, stock, deficit, committed, incoming, untracked, EXISTS (SELECT 1 FROM shortage WHERE shortage.sku = product.sku) AS listed_short
FROM product WHERE product.sku > sqlc.arg(after) ORDER BY product.sku LIMIT ?;

-- name: AuditLocations :many
SELECT sku, location, on_hand FROM location_stock
WHERE sku > sqlc.arg(after_sku) OR (sku = sqlc.arg(after_sku) AND location > sqlc.arg(after_location))
ORDER BY sku, location LIMIT ?;

-- name: AuditMovements :many
SELECT sku, version, delta, items FROM movement
WHERE sku > sqlc.arg(after_sku) OR (sku = sqlc.arg(after_sku) AND version > sqlc.arg(after_version))
ORDER BY sku, version LIMIT ?;

-- name: AuditOrders :many
SELECT id, customer, status, version, total, line_items FROM orders WHERE id > sqlc.arg(after) ORDER BY id LIMIT ?;

-- name: AuditOrderEvents :many
SELECT order_id, kind, details FROM order_event FORCE INDEX (PRIMARY)
WHERE order_id >= sqlc.arg(first_id) AND order_id <= sqlc.arg(last_id) ORDER BY order_id, version;

-- name: AuditOrdersAmong :many
SELECT id FROM orders FORCE INDEX (PRIMARY) WHERE id IN (sqlc.slice(ids));

-- name: AuditRepeatedKeys :many
SELECT request_key, COUNT(*) AS orders FROM orders GROUP BY request_key HAVING COUNT(*) > 1;

-- name: AuditOrdersWithKey :many
SELECT id FROM orders WHERE request_key = ? ORDER BY id;

-- name: AuditLimitedProducts :many
SELECT sku, group_name, revision FROM product WHERE sku > sqlc.arg(after) AND limit_per_customer > 0 ORDER BY sku LIMIT ?;

-- name: AuditTallies :many
SELECT * FROM tally WHERE name > sqlc.arg(after) ORDER BY name LIMIT ?;
