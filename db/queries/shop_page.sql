-- name: ShopPageGet :one
SELECT body FROM shop_page WHERE name = ?;

-- name: ShopPageSave :exec
INSERT INTO shop_page (name, body) VALUES (?, ?) ON DUPLICATE KEY UPDATE body = VALUES(body);
