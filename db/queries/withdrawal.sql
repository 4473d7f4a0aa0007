-- name: WithdrawalOpenInsert :exec
INSERT INTO withdrawal_open (order_id) VALUES /*repeat*/ (?) /*end*/;

-- name: WithdrawalOpenDelete :exec
DELETE FROM withdrawal_open WHERE order_id IN (sqlc.slice(ids));

-- name: OrderListWithdrawn :many
SELECT orders.* FROM withdrawal_open JOIN orders ON orders.id = withdrawal_open.order_id ORDER BY withdrawal_open.order_id LIMIT ?;
