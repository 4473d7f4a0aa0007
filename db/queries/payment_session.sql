-- name: PaymentSessionInsert :exec
INSERT INTO payment_session (order_id, attempt, state, amount, due_at, created_at) VALUES (?, ?, 'new', ?, NOW(6), NOW(6))
ON DUPLICATE KEY UPDATE attempt = attempt;

-- name: PaymentSessionList :many
SELECT * FROM payment_session WHERE order_id IN (sqlc.slice(ids)) ORDER BY order_id, attempt;

-- name: PaymentSessionListDue :many
SELECT * FROM payment_session WHERE state = 'new' AND due_at <= NOW(6) ORDER BY due_at LIMIT ?;

-- name: PaymentSessionListFlagged :many
SELECT order_id, problem FROM payment_session WHERE flagged = TRUE LIMIT ?;

-- name: PaymentSessionListRefused :many
-- The latest of the last hour.
SELECT order_id, problem FROM payment_session WHERE state = 'refused' AND due_at > NOW(6) - INTERVAL 1 HOUR ORDER BY due_at DESC LIMIT 1;

-- name: PaymentSessionOrders :many
SELECT order_id FROM payment_session WHERE provider_id = sqlc.arg(subject) OR payment_id = sqlc.arg(subject);

-- name: PaymentSessionUpdate :execrows
UPDATE payment_session SET state = ?, amount = ?, provider_id = ?, payment_id = ?, url = ?, problem = ?, flagged = ?
WHERE order_id = ? AND attempt = ? AND state = sqlc.arg(from_state);

-- name: PaymentSessionPostpone :exec
UPDATE payment_session SET due_at = NOW(6) + INTERVAL CAST(sqlc.arg(after_micros) AS SIGNED) MICROSECOND, failures = ?
WHERE order_id = ? AND attempt = ? AND state = 'new';

-- name: PaymentSessionUnflag :exec
UPDATE payment_session SET flagged = FALSE WHERE order_id = ? AND attempt = ?;
