-- name: OrderEventInsert :exec
INSERT INTO order_event (order_id, version, kind, reference, actor, happened_at, details, previous) VALUES /*repeat*/ (?, ?, ?, ?, ?, ?, ?, ?) /*end*/;

-- name: OrderEventList :many
SELECT order_id, version, kind, reference, actor, happened_at, details
FROM order_event FORCE INDEX (PRIMARY) WHERE order_id IN (sqlc.slice(ids)) ORDER BY order_id, version;

-- name: OrderEventListPrevious :many
SELECT order_id, version, previous FROM order_event FORCE INDEX (PRIMARY)
WHERE order_id IN (sqlc.slice(ids)) AND previous IS NOT NULL ORDER BY order_id, version;
