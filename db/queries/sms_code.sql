-- name: SMSCodeGetLatest :many
SELECT c.phone, c.seq, c.message_id, c.asker, c.tries, c.used, CAST(TIMESTAMPDIFF(MICROSECOND, c.created_at, NOW(6)) AS SIGNED) AS age_micros,
    EXISTS (SELECT 1 FROM outbox o WHERE o.id = c.message_id AND o.state = 'failed') AS failed
FROM sms_code c FORCE INDEX (PRIMARY)
WHERE c.phone IN (sqlc.slice(phones)) AND c.seq = (SELECT MAX(n.seq) FROM sms_code n WHERE n.phone = c.phone);

-- name: SMSCodeGetOwn :one
SELECT c.phone, c.seq, c.message_id, c.asker, c.tries, c.used, CAST(TIMESTAMPDIFF(MICROSECOND, c.created_at, NOW(6)) AS SIGNED) AS age_micros,
    EXISTS (SELECT 1 FROM outbox o WHERE o.id = c.message_id AND o.state = 'failed') AS failed
FROM sms_code c
WHERE c.phone = ? AND c.asker = ?
ORDER BY c.seq DESC
LIMIT 1;

-- name: SMSCodeLock :many
SELECT message_id FROM sms_code FORCE INDEX (PRIMARY) WHERE phone IN (sqlc.slice(phones)) FOR UPDATE;

-- name: SMSCodeInsert :exec
INSERT INTO sms_code (phone, seq, message_id, digest, asker, created_at) VALUES /*repeat*/ (?, ?, ?, ?, ?, NOW(6)) /*end*/;

-- name: SMSCodeLockAlive :many
-- A code from the future was sent before the database's clock was set back, so its age is not known.
SELECT * FROM sms_code FORCE INDEX (PRIMARY)
WHERE created_at > NOW(6) - INTERVAL CAST(sqlc.arg(life_micros) AS SIGNED) MICROSECOND AND created_at < NOW(6) + INTERVAL 1 MINUTE
  AND phone IN (sqlc.slice(phones))
ORDER BY phone, seq
FOR UPDATE;

-- name: SMSCodeSaveTries :exec
-- The rows are locked, so none is inserted.
INSERT INTO sms_code (phone, seq, tries, used, message_id, digest, created_at) VALUES /*repeat*/ (?, ?, ?, ?, '', '', NOW(6)) /*end*/
ON DUPLICATE KEY UPDATE tries = VALUES(tries), used = VALUES(used);

-- name: SMSCodePrune :execrows
DELETE FROM sms_code WHERE created_at < NOW(6) - INTERVAL 1 DAY ORDER BY created_at LIMIT ?;
