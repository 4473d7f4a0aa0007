-- name: PaymentRefundInsert :exec
INSERT INTO payment_refund (order_id, name, state, amount, payment_id, provider_id, created_at) VALUES (?, ?, ?, ?, ?, ?, NOW(6))
ON DUPLICATE KEY UPDATE name = name;

-- name: PaymentRefundList :many
SELECT * FROM payment_refund WHERE order_id = ? ORDER BY created_at, name;

-- name: PaymentRefundListFailed :many
SELECT order_id, problem FROM payment_refund WHERE state = 'failed' LIMIT ?;

-- name: PaymentRefundUpdate :execrows
UPDATE payment_refund SET state = ?, amount = ?, provider_id = ?, problem = ?
WHERE order_id = ? AND name = ? AND attempt = ? AND state = sqlc.arg(from_state);

-- name: PaymentRefundRetry :exec
UPDATE payment_refund SET state = 'due', attempt = attempt + 1, provider_id = '', problem = ''
WHERE order_id = ? AND name = ? AND attempt = ? AND state = 'failed';

-- name: PaymentRefundReplace :exec
UPDATE payment_refund SET state = 'replaced' WHERE order_id = ? AND name = ? AND attempt = ? AND state = 'failed';
