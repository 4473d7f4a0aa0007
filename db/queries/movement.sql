-- name: MovementInsert :exec
INSERT INTO movement (sku, version, delta, stock_after, created_at, items) VALUES /*repeat*/ (?, ?, ?, ?, ?, ?) /*end*/;

-- name: MovementList :many
SELECT * FROM movement WHERE sku = ? AND version <= ? ORDER BY version DESC LIMIT ?;
