-- No index serves these reads, since each index would slow every sale. They take
-- one window of the primary key at a time, so none grows with its table.

-- name: ProductWindowEnd :one
SELECT sku FROM product FORCE INDEX (PRIMARY) WHERE sku > sqlc.arg(after) ORDER BY sku LIMIT 1 OFFSET ?;

-- name: ProductSearchWindow :many
SELECT sku, name, variant, group_name FROM product FORCE INDEX (PRIMARY)
WHERE sku > sqlc.arg(after) AND sku <= sqlc.arg(last)
  AND CASE sqlc.arg(filter)
        WHEN 'shown' THEN hidden = FALSE
        WHEN 'hidden' THEN hidden = TRUE
        WHEN 'low' THEN hidden = FALSE AND untracked = FALSE AND stock <= low_stock
        WHEN 'scheduled' THEN sale_starts_at > NOW(6)
        WHEN 'short' THEN untracked = FALSE AND deficit > 0
        ELSE TRUE END
ORDER BY sku LIMIT ?;

-- name: ProductLowestInWindow :many
SELECT sku FROM product FORCE INDEX (PRIMARY)
WHERE sku > sqlc.arg(after) AND sku <= sqlc.arg(last) AND hidden = FALSE AND untracked = FALSE AND stock <= low_stock
ORDER BY stock, sku LIMIT ?;

-- name: ProductSiblings :many
SELECT sku FROM product WHERE group_name = ? ORDER BY position, sku LIMIT ?;

-- name: OrderWindowEnd :one
SELECT id FROM orders FORCE INDEX (PRIMARY) WHERE id < sqlc.arg(before_id) ORDER BY id DESC LIMIT 1 OFFSET ?;

-- name: OrderSearchWindow :many
-- The window's events are read as one range, which costs a fifth of a lookup for each order.
SELECT orders.* FROM orders FORCE INDEX (PRIMARY) LEFT JOIN (
    SELECT DISTINCT e.order_id FROM order_event e
    WHERE e.order_id < sqlc.arg(before_id) AND e.order_id >= sqlc.arg(last_id)
      AND CONCAT_WS('', REPLACE(CONVERT(e.reference USING utf8mb4) COLLATE utf8mb4_general_ci, ' ', '')) LIKE sqlc.arg(unspaced)
) AS referenced ON referenced.order_id = orders.id
WHERE id < sqlc.arg(before_id) AND id >= sqlc.arg(last_id) AND status LIKE sqlc.arg(status_pattern)
  AND (CONCAT_WS(' ', '', ship_name, email, orders.reference, CONVERT(CONCAT_WS(' ', customer, id) USING utf8mb4) COLLATE utf8mb4_general_ci) LIKE sqlc.arg(word1)
       AND CONCAT_WS(' ', '', ship_name, email, orders.reference, CONVERT(CONCAT_WS(' ', customer, id) USING utf8mb4) COLLATE utf8mb4_general_ci) LIKE sqlc.arg(word2)
       AND CONCAT_WS(' ', '', ship_name, email, orders.reference, CONVERT(CONCAT_WS(' ', customer, id) USING utf8mb4) COLLATE utf8mb4_general_ci) LIKE sqlc.arg(word3)
       AND CONCAT_WS(' ', '', ship_name, email, orders.reference, CONVERT(CONCAT_WS(' ', customer, id) USING utf8mb4) COLLATE utf8mb4_general_ci) LIKE sqlc.arg(word4)
       OR CONCAT_WS(' ', REPLACE(orders.reference, ' ', ''), CONVERT(id USING utf8mb4) COLLATE utf8mb4_general_ci) LIKE sqlc.arg(unspaced)
       OR phone LIKE sqlc.arg(phone_pattern)
       OR referenced.order_id IS NOT NULL)
ORDER BY id DESC LIMIT ?;

-- name: OrderCountBetween :one
SELECT COUNT(*) FROM orders FORCE INDEX (PRIMARY) WHERE id >= sqlc.arg(first_id) AND id < sqlc.arg(before_id);

-- name: OrderCountUpTo :one
SELECT COUNT(*) FROM (SELECT 1 AS one FROM orders FORCE INDEX (orders_by_status) WHERE status = ? LIMIT ?) AS counted;

-- name: RefundDueCountUpTo :one
SELECT COUNT(*) FROM (SELECT 1 AS one FROM refund_due LIMIT ?) AS counted;
