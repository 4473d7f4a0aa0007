-- name: LockInsert :exec
INSERT INTO lab_lock (name, owner) VALUES (?, ?);

-- name: LockInsertExpiring :exec
INSERT INTO lab_lock (name, owner, expires_at)
VALUES (?, ?, NOW(6) + INTERVAL CAST(sqlc.arg(life_micros) AS SIGNED) MICROSECOND);

-- name: LockDeleteExpired :execrows
DELETE FROM lab_lock WHERE name = ? AND expires_at <= NOW(6);

-- name: LockDeleteOwn :exec
DELETE FROM lab_lock WHERE name = ? AND owner = ?;

-- name: LockDeleteAny :exec
DELETE FROM lab_lock WHERE name = ?;

-- name: VersionGet :one
SELECT version FROM lab_version WHERE name = ?;

-- name: VersionInsert :exec
INSERT IGNORE INTO lab_version (name) VALUES (?);

-- name: VersionBump :execrows
UPDATE lab_version SET version = version + 1 WHERE name = ? AND version = ?;

-- name: RowLock :many
SELECT id FROM lab_row WHERE name = ? FOR UPDATE;

-- name: RowInsert :exec
INSERT INTO lab_row (name) VALUES (?);

-- name: LeasesEnd :exec
UPDATE lab_lock SET expires_at = NOW(6);
