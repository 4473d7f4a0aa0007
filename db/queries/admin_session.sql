-- name: AdminLinkInsert :exec
INSERT INTO admin_link (digest, expires_at) VALUES (?, NOW(6) + INTERVAL CAST(sqlc.arg(life_seconds) AS SIGNED) SECOND);

-- name: AdminLinkUse :execrows
DELETE FROM admin_link WHERE digest = ? AND expires_at > NOW(6);

-- name: AdminLinkPrune :execrows
DELETE FROM admin_link WHERE expires_at <= NOW(6) LIMIT ?;

-- name: AdminSessionInsert :exec
INSERT INTO admin_session (digest, name, time_zone, created_at, expires_at)
VALUES (?, ?, ?, NOW(6), NOW(6) + INTERVAL CAST(sqlc.arg(life_seconds) AS SIGNED) SECOND);

-- name: AdminSessionGet :one
SELECT * FROM admin_session WHERE digest = ? AND expires_at > NOW(6);

-- name: AdminSessionList :many
SELECT * FROM admin_session WHERE expires_at > NOW(6) ORDER BY created_at DESC LIMIT 100;

-- name: AdminSessionSetZone :exec
UPDATE admin_session SET time_zone = ? WHERE digest = ?;

-- name: AdminSessionDelete :exec
DELETE FROM admin_session WHERE digest = ?;

-- name: AdminSessionDeleteOthers :exec
DELETE FROM admin_session WHERE digest <> ?;

-- name: AdminLinkDeleteAll :exec
DELETE FROM admin_link;

-- name: AdminSessionPrune :execrows
DELETE FROM admin_session WHERE expires_at <= NOW(6) LIMIT ?;
