-- name: SMSQuotaLock :exec
INSERT INTO sms_quota (day, name, used) VALUES /*repeat*/ (?, ?, 0) /*end*/ ON DUPLICATE KEY UPDATE used = used;

-- name: SMSQuotaAdd :exec
INSERT INTO sms_quota (day, name, used) VALUES /*repeat*/ (?, ?, ?) /*end*/ ON DUPLICATE KEY UPDATE used = used + VALUES(used);

-- name: SMSQuotaList :many
SELECT name, used FROM sms_quota WHERE day = ? AND name IN (sqlc.slice(names));

-- name: SMSQuotaTake :execrows
-- Changes no row once the cap is reached.
INSERT INTO sms_quota (day, name, used) VALUES (?, ?, 1)
ON DUPLICATE KEY UPDATE used = IF(used < CAST(sqlc.arg(most) AS SIGNED), used + 1, used);

-- name: SMSQuotaGiveBack :exec
UPDATE sms_quota SET used = used - 1 WHERE day = ? AND name = ?;

-- name: SMSQuotaListToday :many
SELECT name, used FROM sms_quota WHERE day = CURDATE() AND name IN (sqlc.slice(names));

-- name: SMSQuotaPrune :execrows
DELETE FROM sms_quota WHERE day < CURDATE() - INTERVAL 1 DAY ORDER BY day, name LIMIT ?;
