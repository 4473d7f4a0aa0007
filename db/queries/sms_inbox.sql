-- name: SMSInboxInsert :exec
INSERT INTO sms_inbox (message_id, phone, kind, body, created_at) VALUES (?, ?, ?, ?, NOW(6))
ON DUPLICATE KEY UPDATE message_id = message_id;

-- name: SMSInboxList :many
SELECT * FROM sms_inbox ORDER BY message_id DESC LIMIT ?;

-- name: SMSInboxListByPhone :many
SELECT * FROM sms_inbox WHERE phone = ? AND message_id <= sqlc.arg(newest_id) ORDER BY message_id DESC LIMIT ?;

-- name: SMSInboxPrune :execrows
DELETE FROM sms_inbox WHERE created_at < NOW(6) - INTERVAL 7 DAY ORDER BY created_at LIMIT ?;
