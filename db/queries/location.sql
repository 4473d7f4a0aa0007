-- name: LocationList :many
SELECT code, name FROM location ORDER BY code;

-- name: LocationInsert :exec
INSERT INTO location (code, name) VALUES (?, ?);

-- name: LocationStockGetMany :many
SELECT * FROM location_stock WHERE sku IN (sqlc.slice(skus));

-- name: LocationStockSave :exec
INSERT INTO location_stock (sku, location, on_hand, counted_at) VALUES /*repeat*/ (?, ?, ?, ?) /*end*/
ON DUPLICATE KEY UPDATE on_hand = VALUES(on_hand), counted_at = VALUES(counted_at);

-- name: LocationBalances :many
SELECT p.sku, p.stock, p.deficit, p.committed, p.incoming, p.version, l.location, l.on_hand
FROM product p FORCE INDEX (PRIMARY) LEFT JOIN location_stock l ON l.sku = p.sku
WHERE p.sku IN (sqlc.slice(skus)) ORDER BY p.sku, l.location;

-- name: LocationFlowInsert :exec
INSERT INTO location_flow (sku, location, moved_at, version, delta) VALUES /*repeat*/ (?, ?, ?, ?, ?) /*end*/;

-- name: LocationFlowSince :many
-- A flow that lies in the future was written before the database's clock was set back.
SELECT sku, CAST(SUM(delta) AS SIGNED) AS delta FROM location_flow FORCE INDEX (PRIMARY)
WHERE location = ? AND moved_at > sqlc.arg(since) AND moved_at <= NOW(6) AND sku IN (sqlc.slice(skus)) GROUP BY sku;

-- name: LocationFlowPrune :execrows
DELETE FROM location_flow WHERE moved_at < NOW(6) - INTERVAL 8 DAY ORDER BY moved_at LIMIT ?;

-- name: ShortageInsert :exec
INSERT INTO shortage (sku) VALUES /*repeat*/ (?) /*end*/ ON DUPLICATE KEY UPDATE sku = sku;

-- name: ShortageDelete :exec
DELETE FROM shortage WHERE sku IN (sqlc.slice(skus));

-- name: ShortageList :many
SELECT sku FROM shortage WHERE sku > sqlc.arg(after) ORDER BY sku LIMIT ?;

-- name: TransferGet :one
SELECT * FROM transfer WHERE sku = ? AND idempotency_key = ?;

-- name: TransferInsert :exec
INSERT INTO transfer (sku, idempotency_key, quantity, from_location, to_location, created_at) VALUES (?, ?, ?, ?, ?, ?);
