-- name: SMSNoticeInsert :exec
INSERT INTO sms_notice (order_id, event, message_id) VALUES /*repeat*/ (?, ?, ?) /*end*/
ON DUPLICATE KEY UPDATE order_id = order_id;

-- name: SMSNoticeListMessageIDs :many
SELECT message_id FROM sms_notice FORCE INDEX (PRIMARY) WHERE order_id IN (sqlc.slice(ids));

-- name: SMSNoticeListBeforeRefund :many
SELECT message_id FROM sms_notice FORCE INDEX (PRIMARY) WHERE event <> 'refunded' AND order_id IN (sqlc.slice(ids));
