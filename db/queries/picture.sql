-- name: PictureInsert :exec
INSERT INTO picture (name, content) VALUES (?, ?) ON DUPLICATE KEY UPDATE unused_since = NULL;

-- name: PictureGet :one
SELECT content FROM picture WHERE name = ?;

-- name: PictureList :many
SELECT name, unused_since FROM picture;

-- name: PictureListShown :many
SELECT picture FROM product_page WHERE picture LIKE '%/pictures/%';

-- name: PictureMarkUsed :exec
UPDATE picture SET unused_since = NULL WHERE name = ?;

-- name: PictureMarkUnused :exec
UPDATE picture SET unused_since = NOW(6) WHERE name = ?;

-- name: PicturePrune :exec
DELETE FROM picture WHERE name = ? AND unused_since < NOW(6) - INTERVAL CAST(sqlc.arg(grace_days) AS SIGNED) DAY;
