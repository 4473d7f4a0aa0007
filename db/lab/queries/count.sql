-- name: CountStock :many
SELECT sku, stock FROM product WHERE sku IN (sqlc.slice(skus));

-- name: CountSales :many
-- The lab's orders have one line each. CONCAT tells sqlc that the SKU is text.
SELECT CONCAT(JSON_UNQUOTE(JSON_EXTRACT(line_items, '$[0].sku'))) AS sku,
       COUNT(*) AS orders,
       CAST(SUM(JSON_EXTRACT(line_items, '$[0].quantity')) AS SIGNED) AS units
FROM orders WHERE customer = ? AND status IN ('pending', 'paid') GROUP BY 1;

-- name: CountSteps :many
SELECT orders.id, CAST(SUM(order_event.kind = 'paid') AS SIGNED) AS paid, CAST(SUM(order_event.kind = 'cancelled') AS SIGNED) AS cancelled
FROM orders JOIN order_event ON order_event.order_id = orders.id
WHERE orders.customer = ? GROUP BY orders.id;

-- name: CountCodes :many
SELECT phone, created_at FROM sms_code WHERE phone IN (sqlc.slice(phones)) ORDER BY phone, created_at;

-- name: CodesForget :exec
DELETE FROM sms_code WHERE phone IN (sqlc.slice(phones));
