-- name: OrderInsert :exec
INSERT INTO orders (id, request_key, request_digest, customer, currency, total, created_at, expires_at, phone, email, ship_name, ship_address, reference, line_items, details)
VALUES /*repeat*/ (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) /*end*/;

-- name: OrderInsertBare :exec
INSERT INTO orders (id, request_key, request_digest, customer, currency, total, created_at, expires_at, line_items)
VALUES /*repeat*/ (?, ?, ?, ?, ?, ?, ?, ?, ?) /*end*/;

-- name: OrdersByKey :many
SELECT * FROM orders FORCE INDEX (orders_once) WHERE request_key IN (sqlc.slice(request_keys));

-- name: OrderGetMany :many
SELECT sqlc.embed(orders), CAST(NOW(6) AS DATETIME(6)) AS `now`
FROM orders FORCE INDEX (PRIMARY) WHERE id IN (sqlc.slice(ids)) ORDER BY id;

-- name: OrderGetManyForUpdate :many
/*M! SET STATEMENT max_statement_time = 0.5 FOR */ SELECT /*+ MAX_EXECUTION_TIME(500) */ sqlc.embed(orders), CAST(NOW(6) AS DATETIME(6)) AS `now`
FROM orders FORCE INDEX (PRIMARY) WHERE id IN (sqlc.slice(ids)) ORDER BY id FOR UPDATE;

-- name: OrdersSkipLocked :many
SELECT id FROM orders FORCE INDEX (PRIMARY) WHERE id IN (sqlc.slice(ids)) FOR UPDATE SKIP LOCKED;

-- name: OrderCompareAndSet :exec
UPDATE orders FORCE INDEX (PRIMARY)
SET status = ?, needs_refund = ?, double_payment = ?, wrong_payment = ?,
    expires_at = IF(status = 'pending', expires_at, NULL),
    version = sqlc.arg(next_version)
WHERE version = sqlc.arg(read_version) AND id IN (sqlc.slice(ids));

-- name: OrderSaveContent :exec
-- It follows OrderCompareAndSet in its transaction, which has checked the version.
UPDATE orders SET total = ?, expires_at = ?, phone = ?, email = ?, ship_name = ?, ship_address = ?, reference = ?, line_items = ?, details = ?
WHERE id = ?;

-- name: OrderReferenceInsert :exec
INSERT INTO order_reference (reference, order_id) VALUES /*repeat*/ (?, ?) /*end*/;

-- name: OrderReferenceDelete :exec
DELETE FROM order_reference WHERE reference = ? AND order_id = ?;

-- name: OrderListByReference :many
SELECT orders.* FROM order_reference JOIN orders ON orders.id = order_reference.order_id
WHERE order_reference.reference = ? AND order_reference.order_id < sqlc.arg(before_id) ORDER BY order_reference.order_id DESC LIMIT ?;

-- name: OrderIDsLike :many
SELECT id FROM orders FORCE INDEX (PRIMARY)
WHERE (/*repeat*/ id >= sqlc.arg(first_id) AND id < sqlc.arg(before_id) AND id LIKE sqlc.arg(pattern) /*end*/) ORDER BY id DESC LIMIT 20;

-- name: OrdersStillPending :many
SELECT id FROM orders FORCE INDEX (PRIMARY) WHERE id IN (sqlc.slice(ids)) AND status = 'pending';

-- name: OrdersInKeyRanges :many
SELECT id, version, request_key, customer, status, line_items FROM orders FORCE INDEX (orders_once)
WHERE (/*repeat*/ request_key >= sqlc.arg(first_key) AND request_key <= sqlc.arg(last_key) /*end*/)
ORDER BY request_key LIMIT 2048;

-- name: OrderCountInKeyRange :one
SELECT COUNT(*) FROM (
    SELECT 1 AS one FROM orders FORCE INDEX (orders_once) WHERE request_key >= sqlc.arg(first_key) AND request_key <= sqlc.arg(last_key) LIMIT ?
) AS counted;

-- name: OrdersDue :many
SELECT id, expires_at FROM orders FORCE INDEX (orders_by_status)
WHERE status = 'pending' AND expires_at <= NOW(6)
  AND (expires_at > sqlc.arg(after_time) OR (expires_at = sqlc.arg(after_time) AND id > sqlc.arg(after_id)))
ORDER BY expires_at, id LIMIT ?;

-- name: OrderList :many
SELECT * FROM orders WHERE id < sqlc.arg(before_id) ORDER BY id DESC LIMIT ?;

-- name: OrderIDsByCustomer :many
SELECT id FROM orders FORCE INDEX (orders_once)
WHERE request_key >= sqlc.arg(first_key) AND request_key <= sqlc.arg(last_key) AND id < sqlc.arg(before_id)
ORDER BY id DESC LIMIT ?;

-- name: OrderIDsByCustomerAndStatus :many
SELECT id FROM orders FORCE INDEX (orders_once)
WHERE request_key >= sqlc.arg(first_key) AND request_key <= sqlc.arg(last_key) AND id < sqlc.arg(before_id) AND status = ?
ORDER BY id DESC LIMIT ?;

-- name: OrderListPending :many
SELECT * FROM orders FORCE INDEX (orders_by_status)
WHERE status = 'pending'
  AND (expires_at < sqlc.arg(before_time) OR (expires_at = sqlc.arg(before_time) AND id < sqlc.arg(before_id)))
ORDER BY expires_at DESC, id DESC LIMIT ?;

-- name: OrderListByStatus :many
SELECT * FROM orders FORCE INDEX (orders_by_status)
WHERE status = ? AND expires_at IS NULL AND id < sqlc.arg(before_id)
ORDER BY id DESC LIMIT ?;

-- name: OrderListRefundDue :many
SELECT orders.* FROM refund_due JOIN orders ON orders.id = refund_due.order_id
WHERE refund_due.order_id < sqlc.arg(before_id) ORDER BY refund_due.order_id DESC LIMIT ?;

-- name: RefundDueInsert :exec
INSERT INTO refund_due (order_id) VALUES /*repeat*/ (?) /*end*/;

-- name: RefundDueDelete :exec
DELETE FROM refund_due WHERE order_id IN (sqlc.slice(ids));
