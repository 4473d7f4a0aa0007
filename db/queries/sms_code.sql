-- name: SMSCodeGetLatest :one
SELECT seq, message_id, asker, CAST(TIMESTAMPDIFF(MICROSECOND, created_at, NOW(6)) AS SIGNED) AS age_micros
FROM sms_code
WHERE phone = ?
ORDER BY seq DESC
LIMIT 1;

-- name: SMSCodeGetOwn :one
SELECT c.seq, c.message_id, c.digest, c.tries, c.used, CAST(TIMESTAMPDIFF(MICROSECOND, c.created_at, NOW(6)) AS SIGNED) AS age_micros,
    EXISTS (SELECT 1 FROM outbox o WHERE o.id = c.message_id AND o.state = 'failed') AS failed
FROM sms_code c
WHERE c.phone = ? AND c.asker = ?
ORDER BY c.seq DESC
LIMIT 1;

-- name: SMSCodeLock :one
SELECT message_id FROM sms_code WHERE phone = ? AND seq = ? FOR UPDATE;

-- name: SMSCodeInsert :exec
INSERT INTO sms_code (phone, seq, message_id, digest, asker, created_at) VALUES (?, ?, ?, ?, ?, NOW(6));

-- name: SMSCodeTry :execrows
UPDATE sms_code SET tries = tries + 1, used = sqlc.arg(is_right)
WHERE phone = ? AND seq = ? AND used = FALSE AND tries < sqlc.arg(max_tries);

-- name: SMSCodePrune :execrows
DELETE FROM sms_code WHERE created_at < NOW(6) - INTERVAL 1 DAY ORDER BY created_at LIMIT ?;
