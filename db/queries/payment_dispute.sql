-- name: PaymentDisputeSave :exec
INSERT INTO payment_dispute (order_id, provider_id, amount, reason, status, flagged, created_at) VALUES (?, ?, ?, ?, ?, TRUE, NOW(6))
ON DUPLICATE KEY UPDATE flagged = flagged OR status <> VALUES(status), status = VALUES(status), amount = VALUES(amount);

-- name: PaymentDisputeList :many
SELECT * FROM payment_dispute WHERE order_id = ? ORDER BY created_at;

-- name: PaymentDisputeListFlagged :many
SELECT order_id, status FROM payment_dispute WHERE flagged = TRUE LIMIT ?;

-- name: PaymentDisputeUnflag :exec
UPDATE payment_dispute SET flagged = FALSE WHERE order_id = ? AND provider_id = ? AND status = ?;
