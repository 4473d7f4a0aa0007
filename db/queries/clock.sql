-- name: ClockRead :one
SELECT CAST(NOW(6) AS DATETIME(6)) AS `now`, CAST(COALESCE(MAX(seen_at), NOW(6)) AS DATETIME(6)) AS seen_at FROM clock;

-- name: ClockNote :exec
INSERT INTO clock (only_row, seen_at) VALUES (1, ?) ON DUPLICATE KEY UPDATE seen_at = VALUES(seen_at);

-- name: OrdersHeld :many
SELECT id, expires_at FROM orders FORCE INDEX (orders_by_status)
WHERE status = 'pending' AND (expires_at > sqlc.arg(after_time) OR (expires_at = sqlc.arg(after_time) AND id > sqlc.arg(after_id)))
ORDER BY expires_at, id LIMIT ?;

-- Each of the rest changes only rows that were written in the future, and leaves none there. So it can be repeated.

-- name: ClockMoveFlows :execrows
UPDATE location_flow SET moved_at = LEAST(moved_at - INTERVAL CAST(sqlc.arg(micros) AS SIGNED) MICROSECOND, NOW(6))
WHERE moved_at > NOW(6) LIMIT ?;

-- name: ClockMoveCounts :execrows
UPDATE location_stock SET counted_at = LEAST(counted_at - INTERVAL CAST(sqlc.arg(micros) AS SIGNED) MICROSECOND, NOW(6))
WHERE counted_at > NOW(6) LIMIT ?;

-- name: ClockMoveCodes :execrows
UPDATE sms_code SET created_at = LEAST(created_at - INTERVAL CAST(sqlc.arg(micros) AS SIGNED) MICROSECOND, NOW(6))
WHERE created_at > NOW(6) LIMIT ?;

-- name: ClockMovePolls :execrows
UPDATE payment_poll SET latest_at = LEAST(latest_at - INTERVAL CAST(sqlc.arg(micros) AS SIGNED) MICROSECOND, NOW(6))
WHERE latest_at > NOW(6) LIMIT ?;

-- name: ClockCapSessions :execrows
UPDATE session SET expires_at = NOW(6) + INTERVAL CAST(sqlc.arg(micros) AS SIGNED) MICROSECOND
WHERE expires_at > NOW(6) + INTERVAL CAST(sqlc.arg(micros) AS SIGNED) MICROSECOND LIMIT ?;

-- name: ClockCapAdminSessions :execrows
UPDATE admin_session SET expires_at = NOW(6) + INTERVAL CAST(sqlc.arg(micros) AS SIGNED) MICROSECOND
WHERE expires_at > NOW(6) + INTERVAL CAST(sqlc.arg(micros) AS SIGNED) MICROSECOND LIMIT ?;

-- name: ClockCapAdminLinks :execrows
UPDATE admin_link SET expires_at = NOW(6) + INTERVAL CAST(sqlc.arg(micros) AS SIGNED) MICROSECOND
WHERE expires_at > NOW(6) + INTERVAL CAST(sqlc.arg(micros) AS SIGNED) MICROSECOND LIMIT ?;

-- name: ClockWakePaymentOrders :execrows
-- To compare an order with the provider early does no harm.
UPDATE payment_order SET due_at = NOW(6), checked_at = NULL, wakes = wakes + 1 WHERE due_at > NOW(6) LIMIT ?;

-- name: ClockWakePaymentSessions :execrows
UPDATE payment_session SET due_at = NOW(6) WHERE state IN ('new', 'refused') AND due_at > NOW(6) LIMIT ?;
