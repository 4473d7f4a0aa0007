-- name: ImportProgressStart :exec
INSERT INTO import_progress (digest, done) VALUES (?, 0) ON DUPLICATE KEY UPDATE done = done;

-- name: ImportProgressGet :one
SELECT done FROM import_progress WHERE digest = ?;

-- name: ImportProgressAdvance :execrows
UPDATE import_progress SET done = sqlc.arg(done) WHERE digest = sqlc.arg(digest) AND done = sqlc.arg(was);

-- name: ImportProgressDelete :exec
DELETE FROM import_progress WHERE digest = ?;
