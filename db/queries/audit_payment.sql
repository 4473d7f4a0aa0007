-- name: AuditMiscountedPayments :many
SELECT s.order_id, s.payment_id, COUNT(e.version) AS entries
FROM payment_session s LEFT JOIN order_event e ON e.order_id = s.order_id AND e.reference = s.payment_id
    AND e.kind IN ('paid', 'needs_refund', 'double_payment', 'wrong_payment', 'payment_named')
WHERE s.state = 'paid' GROUP BY s.order_id, s.payment_id HAVING COUNT(e.version) <> 1;

-- name: AuditExceededPayments :many
SELECT s.order_id, s.payment_id, s.amount, CAST(SUM(r.amount) AS SIGNED) AS refunded
FROM payment_refund r JOIN payment_session s ON s.order_id = r.order_id AND s.payment_id = r.payment_id
WHERE r.state IN ('pending', 'succeeded') GROUP BY s.order_id, s.payment_id, s.amount HAVING SUM(r.amount) > s.amount;

-- name: AuditUnaskedRefunds :many
-- The shop's own refunds are named by a version, whose digits sort before a colon, so the primary key allows one for each.
SELECT r.order_id, r.name FROM payment_refund r
LEFT JOIN order_event e ON e.order_id = r.order_id AND CAST(e.version AS BINARY) = r.name
    AND e.kind IN ('refunded', 'partly_refunded', 'shipped', 'double_payment', 'wrong_payment')
WHERE r.name < ':' AND e.version IS NULL;
