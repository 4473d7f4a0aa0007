-- name: SessionInsert :exec
INSERT INTO session (digest, phone, expires_at)
VALUES /*repeat*/ (?, ?, NOW(6) + INTERVAL CAST(sqlc.arg(life_seconds) AS SIGNED) SECOND) /*end*/;

-- name: SessionGetMany :many
SELECT digest, phone FROM session WHERE digest IN (sqlc.slice(digests)) AND expires_at > NOW(6);

-- name: SessionDelete :exec
DELETE FROM session WHERE digest = ?;

-- name: SessionPrune :execrows
DELETE FROM session WHERE expires_at < NOW(6) ORDER BY expires_at LIMIT ?;

-- name: FormerGuestInsert :exec
INSERT INTO former_guest (customer, phone) VALUES /*repeat*/ (?, ?) /*end*/ ON DUPLICATE KEY UPDATE phone = phone;

-- name: FormerGuestListByPhone :many
SELECT customer FROM former_guest WHERE phone = ?;
