-- name: OrderSaveCustomer :exec
-- It follows OrderCompareAndSet in its transaction, which has checked the version.
UPDATE orders SET customer = ?, request_key = ?, request_digest = 0 WHERE id = ?;

-- name: OrderEventRewrite :exec
UPDATE order_event SET reference = ?, details = ?, previous = ? WHERE order_id = ? AND version = ?;

-- name: BuyerDelete :exec
DELETE FROM buyer WHERE name IN (sqlc.slice(names));

-- name: FormerGuestGetPhone :many
SELECT phone FROM former_guest WHERE customer = ?;

-- name: FormerGuestDelete :exec
DELETE FROM former_guest WHERE customer IN (sqlc.slice(customers));

-- name: SessionListByPhones :many
-- No index serves it, so a DELETE in its place would lock every session.
SELECT digest FROM session WHERE phone IN (sqlc.slice(phones));

-- name: SMSCodeDeleteByPhones :exec
DELETE FROM sms_code WHERE phone IN (sqlc.slice(phones));

-- name: SMSInboxDeleteByPhones :exec
DELETE FROM sms_inbox WHERE phone IN (sqlc.slice(phones));

-- name: SMSQuotaListOfPhones :many
-- The name of a phone's quota ends in the phone.
SELECT day, name FROM sms_quota WHERE name LIKE '%+%';

-- name: SMSQuotaDelete :exec
DELETE FROM sms_quota WHERE day = ? AND name = ?;

-- name: OutboxListIDsByRecipients :many
SELECT id FROM outbox FORCE INDEX (outbox_by_recipient) WHERE recipient IN (sqlc.slice(recipients));

-- name: OutboxListWholeOrders :many
SELECT id, body FROM outbox FORCE INDEX (PRIMARY)
WHERE id > sqlc.arg(after) AND channel = 'webhook' AND body LIKE '{"type":"order.%' ORDER BY id LIMIT ?;

-- name: OutboxSetBody :exec
UPDATE outbox SET body = ? WHERE id = ?;
