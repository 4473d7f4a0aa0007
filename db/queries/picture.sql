-- name: PictureInsert :exec
INSERT INTO picture (name, content) VALUES (?, ?) ON DUPLICATE KEY UPDATE unused_since = NULL;

-- name: PictureGet :one
SELECT content FROM picture WHERE name = ?;

-- name: PicturePart :one
SELECT CAST(LENGTH(content) AS SIGNED) AS total, CAST(SUBSTRING(content, CAST(sqlc.arg(start) AS SIGNED), CAST(sqlc.arg(bytes) AS SIGNED)) AS BINARY) AS part
FROM picture WHERE name = sqlc.arg(name);

-- name: PictureCopyPart :one
SELECT CAST(LENGTH(content) AS SIGNED) AS total, CAST(SUBSTRING(content, CAST(sqlc.arg(start) AS SIGNED), CAST(sqlc.arg(bytes) AS SIGNED)) AS BINARY) AS part
FROM picture_copy WHERE name = sqlc.arg(name) AND size = sqlc.arg(size);

-- The first copy stands, so that a download never mixes parts of two.

-- name: PictureCopyInsert :exec
INSERT INTO picture_copy (name, size, content) VALUES (?, ?, ?) ON DUPLICATE KEY UPDATE size = size;

-- name: PictureCopyPrune :execrows
DELETE FROM picture_copy WHERE NOT EXISTS (SELECT 1 FROM picture WHERE picture.name = picture_copy.name) LIMIT ?;

-- name: PictureList :many
SELECT name, unused_since FROM picture;

-- name: PictureListShown :many
SELECT picture, more_pictures FROM product_page WHERE picture LIKE '%/pictures/%' OR more_pictures LIKE '%/pictures/%';

-- name: PictureMarkUsed :exec
UPDATE picture SET unused_since = NULL WHERE name = ?;

-- name: PictureMarkUnused :exec
UPDATE picture SET unused_since = NOW(6) WHERE name = ?;

-- name: PicturePrune :exec
DELETE FROM picture WHERE name = ? AND unused_since < NOW(6) - INTERVAL CAST(sqlc.arg(grace_days) AS SIGNED) DAY;
