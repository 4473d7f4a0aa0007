-- The audit shares no query with the code that it checks.

-- name: AuditProducts :many
SELECT sku, stock, committed FROM product WHERE sku > sqlc.arg(after) ORDER BY sku LIMIT ?;

-- name: AuditMovements :many
SELECT sku, version, delta, items FROM movement
WHERE sku > sqlc.arg(after_sku) OR (sku = sqlc.arg(after_sku) AND version > sqlc.arg(after_version))
ORDER BY sku, version LIMIT ?;

-- name: AuditOrders :many
SELECT id, customer, status, line_items FROM orders WHERE id > sqlc.arg(after) ORDER BY id LIMIT ?;

-- name: AuditRepeatedKeys :many
SELECT request_key, COUNT(*) AS orders FROM orders GROUP BY request_key HAVING COUNT(*) > 1;

-- name: AuditOrdersWithKey :many
SELECT id FROM orders WHERE request_key = ? ORDER BY id;

-- name: AuditLimitedProducts :many
SELECT sku, group_name, revision FROM product WHERE sku > sqlc.arg(after) AND limit_per_customer > 0 ORDER BY sku LIMIT ?;

-- name: AuditTallies :many
SELECT name, tallies FROM buyer WHERE name > sqlc.arg(after) AND tallies <> '' ORDER BY name LIMIT ?;
