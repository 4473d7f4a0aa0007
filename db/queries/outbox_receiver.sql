-- name: OutboxReceiverTouch :exec
INSERT INTO outbox_receiver (id, seen_at) VALUES (1, NOW(6)) ON DUPLICATE KEY UPDATE seen_at = NOW(6);

-- name: OutboxReceiverIsRecent :one
SELECT EXISTS (SELECT 1 FROM outbox_receiver WHERE seen_at > NOW(6) - INTERVAL 1 DAY);
