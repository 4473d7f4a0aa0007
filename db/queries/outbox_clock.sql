-- name: OutboxListFuture :many
SELECT id FROM outbox FORCE INDEX (outbox_by_due)
WHERE state = 'queued' AND channel = ? AND due_at > NOW(6) AND created_at > NOW(6)
LIMIT ?;

-- name: OutboxMoveBack :execrows
-- A back-off or a claim lasts at least as long as it was meant to.
UPDATE outbox FORCE INDEX (PRIMARY)
SET due_at = NOW(6) + INTERVAL TIMESTAMPDIFF(MICROSECOND, created_at, due_at) MICROSECOND, created_at = NOW(6)
WHERE state = 'queued' AND created_at > NOW(6) AND id IN (sqlc.slice(ids));
