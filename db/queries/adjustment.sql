-- name: AdjustmentGet :one
SELECT * FROM adjustment WHERE sku = ? AND idempotency_key = ?;

-- name: AdjustmentInsert :exec
INSERT INTO adjustment (sku, idempotency_key, location, delta, incoming, reason, stock_after, created_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?);
