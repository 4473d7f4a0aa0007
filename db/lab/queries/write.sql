-- name: ProductOverwrite :exec
UPDATE product SET stock = ?, committed = ?, version = version + 1 WHERE sku = ?;

-- name: ProductTakeIfVersion :execrows
UPDATE product SET stock = stock - sqlc.arg(units), committed = committed + sqlc.arg(units), version = version + 1
WHERE sku = ? AND version = ?;

-- name: ProductGiveBack :exec
UPDATE product SET stock = stock + sqlc.arg(units), committed = committed - sqlc.arg(units), version = version + 1 WHERE sku = ?;

-- name: OrderOverwrite :exec
UPDATE orders SET status = ?, needs_refund = ?, expires_at = NULL, version = version + 1 WHERE id = ?;

-- name: OrderGetVersion :one
SELECT version FROM orders WHERE id = ?;
