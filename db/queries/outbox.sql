-- name: OutboxInsert :exec
INSERT INTO outbox (id, channel, kind, recipient, life, body, created_at, due_at)
VALUES /*repeat*/ (?, ?, ?, ?, ?, ?, NOW(6), NOW(6)) /*end*/;

-- name: OutboxGetFront :one
SELECT due_at, CAST(TIMESTAMPDIFF(MICROSECOND, due_at, NOW(6)) AS SIGNED) AS lag_micros
FROM outbox FORCE INDEX (outbox_by_due)
WHERE state = 'queued' AND channel = ? AND due_at >= sqlc.arg(due_since) AND due_at <= NOW(6)
ORDER BY due_at
LIMIT 1;

-- name: OutboxLockDue :many
SELECT id, kind, recipient, body, life, attempts, claimed_by, due_at,
       CAST(TIMESTAMPDIFF(MICROSECOND, created_at, NOW(6)) AS SIGNED) AS age_micros
FROM outbox FORCE INDEX (outbox_by_due)
WHERE state = 'queued' AND channel = ? AND due_at >= sqlc.arg(due_since) AND due_at <= NOW(6)
ORDER BY due_at
LIMIT ?
FOR UPDATE SKIP LOCKED;

-- name: OutboxClaim :exec
UPDATE outbox FORCE INDEX (PRIMARY)
SET claimed_by = sqlc.arg(dispatcher), attempts = attempts + 1,
    due_at = NOW(6) + INTERVAL CAST(sqlc.arg(lease_micros) AS SIGNED) MICROSECOND
WHERE id IN (sqlc.slice(ids));

-- name: OutboxRecord :exec
-- Given a claimant, it skips the messages that this dispatcher no longer has claimed.
UPDATE outbox FORCE INDEX (PRIMARY)
SET state = sqlc.arg(state), problem = sqlc.arg(problem), claimed_by = 0,
    body = COALESCE(sqlc.narg(body), body),
    due_at = NOW(6) + INTERVAL CAST(sqlc.arg(delay_micros) AS SIGNED) MICROSECOND
WHERE claimed_by = COALESCE(sqlc.narg(claimant), claimed_by) AND id IN (sqlc.slice(ids));

-- name: OutboxDelete :exec
DELETE FROM outbox WHERE id IN (sqlc.slice(ids));

-- name: OutboxWithdraw :exec
UPDATE outbox FORCE INDEX (PRIMARY) SET life = 1 WHERE state = 'queued' AND id IN (sqlc.slice(ids));

-- name: OutboxSupersede :exec
UPDATE outbox FORCE INDEX (PRIMARY) SET life = 1
WHERE state <> 'sent' AND (attempts > 0 OR problem <> '') AND id IN (sqlc.slice(ids));

-- name: OutboxRetry :exec
UPDATE outbox SET state = 'queued', due_at = NOW(6), attempts = 0
WHERE id = ? AND state IN ('failed', 'unknown');

-- name: OutboxGetChannel :one
SELECT channel, life FROM outbox WHERE id = ?;

-- name: OutboxListEnded :many
SELECT id, kind, recipient, life, attempts, problem, created_at, due_at
FROM outbox FORCE INDEX (outbox_by_due)
WHERE state = ? AND channel = ? AND due_at <= sqlc.arg(ended_at) AND (due_at < sqlc.arg(ended_at) OR id < sqlc.arg(before_id))
ORDER BY due_at DESC, id DESC
LIMIT ?;

-- name: OutboxListByRecipient :many
SELECT * FROM outbox FORCE INDEX (outbox_by_recipient)
WHERE recipient = ? AND id < sqlc.arg(before_id)
ORDER BY id DESC
LIMIT ?;

-- name: OutboxCount :one
SELECT COUNT(*) FROM (
    SELECT 1 FROM outbox FORCE INDEX (outbox_by_due) WHERE state = ? AND channel = ? LIMIT ?
) AS counted;

-- name: OutboxLockOld :many
SELECT id FROM outbox FORCE INDEX (outbox_by_due)
WHERE state = ? AND channel = ? AND due_at < NOW(6) - INTERVAL CAST(sqlc.arg(days) AS SIGNED) DAY
ORDER BY due_at
LIMIT ?
FOR UPDATE SKIP LOCKED;

-- name: OutboxInsertFailed :exec
INSERT INTO outbox (id, channel, kind, recipient, life, body, attempts, problem, created_at, due_at)
VALUES /*repeat*/ (?, ?, ?, ?, 0, ?, 1, ?, NOW(6), NOW(6) + INTERVAL CAST(sqlc.arg(delay_micros) AS SIGNED) MICROSECOND) /*end*/;

-- name: OutboxListWaiting :many
SELECT id FROM outbox FORCE INDEX (outbox_by_due)
WHERE state = 'queued' AND channel = ? AND claimed_by = 0 AND due_at > NOW(6) + INTERVAL CAST(sqlc.arg(seconds) AS SIGNED) SECOND
  AND created_at > NOW(6) - INTERVAL CAST(sqlc.arg(age_seconds) AS SIGNED) SECOND
LIMIT ?;

-- name: OutboxHasten :exec
-- The attempt is an extra one, so it brings the message no closer to being given up.
UPDATE outbox FORCE INDEX (PRIMARY) SET due_at = NOW(6), attempts = GREATEST(attempts - 1, 0)
WHERE state = 'queued' AND claimed_by = 0 AND id IN (sqlc.slice(ids));

-- name: OutboxGetMessage :one
SELECT id, kind, recipient, body FROM outbox WHERE id = ?;

-- name: OutboxGetLastProblem :one
SELECT problem FROM outbox FORCE INDEX (outbox_by_due) WHERE state = 'queued' AND channel = ? ORDER BY due_at DESC LIMIT 1;

-- name: OutboxListSent :many
SELECT id, kind, recipient, body FROM outbox FORCE INDEX (outbox_by_due)
WHERE state = 'sent' AND channel = ? ORDER BY due_at DESC, id DESC LIMIT ?;
