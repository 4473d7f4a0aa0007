-- name: PaymentNoticeInsert :exec
INSERT INTO payment_notice (id, subject, created_at) VALUES (?, ?, NOW(6)) ON DUPLICATE KEY UPDATE id = id;

-- name: PaymentNoticeListUnhandled :many
SELECT id FROM payment_notice WHERE subject = ? AND handled = FALSE;

-- name: PaymentNoticeMarkHandled :exec
UPDATE payment_notice SET handled = TRUE WHERE id IN (sqlc.slice(ids));

-- name: PaymentNoticePrune :execrows
DELETE FROM payment_notice WHERE created_at < NOW(6) - INTERVAL 31 DAY ORDER BY created_at LIMIT ?;

-- name: PaymentPollStart :exec
INSERT INTO payment_poll (provider, latest_at) VALUES (?, NOW(6) - INTERVAL 1 HOUR) ON DUPLICATE KEY UPDATE provider = provider;

-- name: PaymentPollGet :one
SELECT latest_at FROM payment_poll WHERE provider = ?;

-- name: PaymentPollSet :exec
UPDATE payment_poll SET latest_at = ? WHERE provider = ?;
