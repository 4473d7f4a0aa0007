-- name: PictureInsert :exec
INSERT INTO picture (name, content) VALUES (?, ?) ON DUPLICATE KEY UPDATE name = name;

-- name: PictureGet :one
SELECT content FROM picture WHERE name = ?;
