-- name: PaymentOrderInsert :exec
INSERT INTO payment_order (order_id) VALUES (?) ON DUPLICATE KEY UPDATE order_id = order_id;

-- name: PaymentOrderGet :one
SELECT * FROM payment_order WHERE order_id = ?;

-- name: PaymentOrderListDue :many
SELECT * FROM payment_order WHERE due_at <= NOW(6) ORDER BY urgent DESC, due_at LIMIT ?;

-- name: PaymentOrderListStuck :many
SELECT order_id, problem FROM payment_order WHERE due_at IS NOT NULL AND failures >= ? ORDER BY due_at LIMIT ?;

-- name: PaymentOrderWake :exec
UPDATE payment_order SET due_at = LEAST(COALESCE(due_at, NOW(6)), NOW(6)), urgent = urgent OR CAST(sqlc.arg(urgent) AS SIGNED), wakes = wakes + 1
WHERE order_id IN (sqlc.slice(ids));

-- name: PaymentOrderWakeIfRested :exec
UPDATE payment_order SET due_at = NOW(6), urgent = TRUE, wakes = wakes + 1
WHERE order_id = ? AND due_at > NOW(6) AND failures = 0
  AND (checked_at IS NULL OR checked_at > NOW(6) OR checked_at < NOW(6) - INTERVAL CAST(sqlc.arg(rest_micros) AS SIGNED) MICROSECOND);

-- name: PaymentOrderSchedule :exec
UPDATE payment_order SET due_at = COALESCE(due_at, NOW(6) + INTERVAL CAST(sqlc.arg(after_micros) AS SIGNED) MICROSECOND), wakes = wakes + 1
WHERE order_id = ?;

-- name: PaymentOrderFinish :exec
-- A wait of 0 leaves nothing to do.
UPDATE payment_order
SET due_at = NOW(6) + INTERVAL NULLIF(CAST(sqlc.arg(after_micros) AS SIGNED), 0) MICROSECOND,
    urgent = FALSE, checked_at = NOW(6), failures = ?, problem = ?
WHERE order_id = ? AND wakes = ?;

-- name: PaymentOrderListChanged :many
SELECT p.order_id,
       CAST(p.due_at IS NULL AND (p.checked_at > NOW(6) OR EXISTS (SELECT 1 FROM order_event e WHERE e.order_id = p.order_id AND e.happened_at > p.checked_at)) AS SIGNED) AS changed
FROM payment_order p WHERE p.order_id > sqlc.arg(after) ORDER BY p.order_id LIMIT ?;
