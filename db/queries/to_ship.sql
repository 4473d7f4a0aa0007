-- name: NothingToShipInsert :exec
INSERT INTO nothing_to_ship (order_id) VALUES /*repeat*/ (?) /*end*/;

-- name: NothingToShipDelete :exec
DELETE FROM nothing_to_ship WHERE order_id IN (sqlc.slice(ids));

-- name: OrderListToShip :many
SELECT orders.* FROM orders FORCE INDEX (orders_by_status) LEFT JOIN nothing_to_ship ON nothing_to_ship.order_id = orders.id
WHERE status = 'paid' AND expires_at IS NULL AND id < sqlc.arg(before_id) AND nothing_to_ship.order_id IS NULL
ORDER BY id DESC LIMIT ?;

-- name: OrderCountToShip :one
SELECT COUNT(*) FROM (
    SELECT 1 AS one FROM orders FORCE INDEX (orders_by_status) LEFT JOIN nothing_to_ship ON nothing_to_ship.order_id = orders.id
    WHERE status = 'paid' AND nothing_to_ship.order_id IS NULL LIMIT ?
) AS counted;
