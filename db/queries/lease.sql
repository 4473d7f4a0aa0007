-- name: LeaseGet :one
SELECT kind, token, released,
       CAST(TIMESTAMPDIFF(MICROSECOND, NOW(6), expires_at) AS SIGNED) AS micros_left
FROM lease WHERE name = ?;

-- name: LeaseList :many
SELECT name, kind, token, holder, released, acquired_at, expires_at,
       CAST(TIMESTAMPDIFF(MICROSECOND, NOW(6), expires_at) AS SIGNED) AS micros_left
FROM lease
WHERE expires_at > NOW(6) OR (kind = 'for-update' AND released = FALSE)
ORDER BY name;

-- name: LeaseInsert :exec
-- The row is blank until LeaseGrant fills it, in the same transaction.
INSERT INTO lease (name, kind, token, holder, released, acquired_at, expires_at)
VALUES (?, '', 0, '', TRUE, NOW(6), NOW(6));

-- name: LeaseDeleteEnded :exec
DELETE FROM lease WHERE name = ? AND token = ? AND expires_at <= NOW(6);

-- name: LeaseSwap :execrows
UPDATE lease SET token = 0 WHERE name = ? AND token = ? AND expires_at <= NOW(6);

-- name: LeaseGrant :exec
UPDATE lease
SET kind = sqlc.arg(kind), token = sqlc.arg(token), holder = sqlc.arg(holder), released = FALSE, acquired_at = NOW(6),
    expires_at = NOW(6) + INTERVAL CAST(sqlc.arg(life_micros) AS SIGNED) MICROSECOND
WHERE name = sqlc.arg(name);

-- name: LeaseRenew :execrows
UPDATE lease SET expires_at = NOW(6) + INTERVAL CAST(sqlc.arg(life_micros) AS SIGNED) MICROSECOND
WHERE name = sqlc.arg(name) AND token = sqlc.arg(token) AND released = FALSE AND expires_at > NOW(6);

-- name: LeaseDelete :execrows
DELETE FROM lease
WHERE name = sqlc.arg(name) AND token = sqlc.arg(token) AND expires_at > NOW(6)
  AND acquired_at + INTERVAL CAST(sqlc.arg(at_least_micros) AS SIGNED) MICROSECOND <= NOW(6);

-- name: LeaseRelease :execrows
UPDATE lease
SET released = TRUE,
    expires_at = GREATEST(NOW(6), acquired_at + INTERVAL CAST(sqlc.arg(at_least_micros) AS SIGNED) MICROSECOND)
WHERE name = sqlc.arg(name) AND token = sqlc.arg(token) AND released = FALSE
  AND (expires_at > NOW(6) OR kind = 'for-update');

-- name: LeaseLockRow :one
SELECT token FROM lease WHERE name = ? AND token = ? AND released = FALSE FOR UPDATE;

-- name: LeaseProbeRow :one
-- Finds nothing while a transaction holds the row.
SELECT token FROM lease WHERE name = ? FOR UPDATE SKIP LOCKED;

-- name: LeaseRevoke :execrows
UPDATE lease
SET released = TRUE, expires_at = NOW(6) + INTERVAL CAST(sqlc.arg(grace_micros) AS SIGNED) MICROSECOND
WHERE name = sqlc.arg(name) AND token = sqlc.arg(token) AND released = FALSE;

-- name: LeaseLockUnused :many
SELECT name, kind, token, released FROM lease FORCE INDEX (PRIMARY)
WHERE name > sqlc.arg(after) AND expires_at < NOW(6) - INTERVAL 1 MINUTE
ORDER BY name LIMIT ? FOR UPDATE SKIP LOCKED;

-- name: LeaseDeleteUnused :exec
-- One row at a time: a list could become a scan, which would wait for the rows that are held.
DELETE FROM lease WHERE name = ?;

-- name: LeaseTokenDraw :execlastid
INSERT INTO lease_token (token) VALUES (NULL);

-- name: LeaseTokenLatest :one
SELECT CAST(COALESCE(MAX(token), 0) AS SIGNED) AS token FROM lease_token;

-- name: LeaseTokenSweep :execrows
DELETE FROM lease_token WHERE token < ? ORDER BY token LIMIT ?;
