-- name: OrderEventInsert :exec
INSERT INTO order_event (order_id, version, kind, reference, actor, happened_at, amount, restocked) VALUES /*repeat*/ (?, ?, ?, ?, ?, ?, ?, ?) /*end*/;

-- name: OrderEventList :many
SELECT * FROM order_event FORCE INDEX (PRIMARY) WHERE order_id IN (sqlc.slice(ids)) ORDER BY order_id, version;
