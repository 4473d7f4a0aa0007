-- name: LeaseClaim :exec
-- Inserts each row, or replaces one that has expired. Assignments see those before them, so the order matters.
-- A holder that never released may have used its whole reserve of tokens: 1000 is tokenReserve.
-- The result has an insert id if the token that was given is too low for a row that it replaces.
INSERT INTO mysqllock_lease (name, kind, owner, token, holder, released, acquired_at, written_at, expires_at)
VALUES /*repeat*/ (sqlc.arg(name), sqlc.arg(kind), sqlc.arg(owner), sqlc.arg(token), sqlc.arg(holder), FALSE, UTC_TIMESTAMP(6), UTC_TIMESTAMP(6),
        UTC_TIMESTAMP(6) + INTERVAL CAST(sqlc.arg(life_micros) AS SIGNED) MICROSECOND) /*end*/
ON DUPLICATE KEY UPDATE
    token       = IF(expires_at <= UTC_TIMESTAMP(6),
                     IF(VALUES(token) >= token + IF(released, 1, 1000) AND VALUES(token) > COALESCE((SELECT f.token FROM mysqllock_floor f WHERE f.id = 1), 0),
                        VALUES(token), LAST_INSERT_ID(GREATEST(VALUES(token), token + IF(released, 1, 1000)))),
                     token),
    kind        = IF(expires_at <= UTC_TIMESTAMP(6), VALUES(kind), kind),
    owner       = IF(expires_at <= UTC_TIMESTAMP(6), VALUES(owner), owner),
    holder      = IF(expires_at <= UTC_TIMESTAMP(6), VALUES(holder), holder),
    released    = IF(expires_at <= UTC_TIMESTAMP(6), FALSE, released),
    acquired_at = IF(expires_at <= UTC_TIMESTAMP(6), UTC_TIMESTAMP(6), acquired_at),
    written_at  = IF(expires_at <= UTC_TIMESTAMP(6), UTC_TIMESTAMP(6), written_at),
    expires_at  = IF(expires_at <= UTC_TIMESTAMP(6), VALUES(expires_at), expires_at);

-- name: LeaseSwap :execrows
UPDATE mysqllock_lease
SET kind = sqlc.arg(kind), owner = sqlc.arg(owner), token = sqlc.arg(token), holder = sqlc.arg(holder), released = FALSE,
    acquired_at = UTC_TIMESTAMP(6), written_at = UTC_TIMESTAMP(6),
    expires_at = UTC_TIMESTAMP(6) + INTERVAL CAST(sqlc.arg(life_micros) AS SIGNED) MICROSECOND
WHERE name = sqlc.arg(name) AND owner = sqlc.arg(seen_owner) AND token = sqlc.arg(seen_token) AND expires_at <= UTC_TIMESTAMP(6);

-- name: LeaseGet :many
-- Times are read as numbers, which no setting of the driver or the session changes.
-- The comment keeps Vitess from answering with the result of an equal read that began before the caller's claim.
SELECT /*vt+ CONSOLIDATOR=disabled */ name, kind, owner, token, released,
       CAST(TIMESTAMPDIFF(MICROSECOND, UTC_TIMESTAMP(6), expires_at) AS SIGNED) AS micros_left,
       CAST(TIMESTAMPDIFF(MICROSECOND, '1970-01-01', written_at) AS SIGNED) AS written_micros,
       CAST(written_at > UTC_TIMESTAMP(6) AS SIGNED) AS from_future,
       CAST(COALESCE((SELECT f.token FROM mysqllock_floor f WHERE f.id = 1), 0) AS SIGNED) AS token_floor
FROM mysqllock_lease FORCE INDEX (PRIMARY) WHERE name IN (sqlc.slice(names)) LIMIT 1000;

-- name: LeaseList :many
SELECT name, kind, owner, token, holder, released,
       CAST(TIMESTAMPDIFF(MICROSECOND, '1970-01-01', acquired_at) AS SIGNED) AS acquired_micros,
       CAST(TIMESTAMPDIFF(MICROSECOND, '1970-01-01', expires_at) AS SIGNED) AS expires_micros
FROM mysqllock_lease
WHERE name > sqlc.arg(after) AND expires_at > UTC_TIMESTAMP(6) AND (released = FALSE OR expires_at > written_at)
ORDER BY name LIMIT ?;

-- name: LeaseRenew :execrows
UPDATE mysqllock_lease
SET token = GREATEST(token, CAST(sqlc.arg(token) AS SIGNED)),
    expires_at = UTC_TIMESTAMP(6) + INTERVAL CAST(sqlc.arg(life_micros) AS SIGNED) MICROSECOND,
    written_at = UTC_TIMESTAMP(6)
WHERE name = sqlc.arg(name) AND owner = sqlc.arg(owner) AND released = FALSE AND expires_at > UTC_TIMESTAMP(6);

-- name: LeaseRelease :execrows
-- acquired_at is in the future if the clock was set back while the lock was held.
UPDATE mysqllock_lease FORCE INDEX (PRIMARY)
SET released = TRUE, token = GREATEST(token, CAST(sqlc.arg(token) AS SIGNED)), written_at = UTC_TIMESTAMP(6),
    expires_at = GREATEST(UTC_TIMESTAMP(6), LEAST(acquired_at, UTC_TIMESTAMP(6)) + INTERVAL CAST(sqlc.arg(at_least_micros) AS SIGNED) MICROSECOND)
WHERE name IN (sqlc.slice(names)) AND owner IN (sqlc.slice(owners)) AND released = FALSE AND expires_at > UTC_TIMESTAMP(6);

-- name: LeaseRevoke :execrows
UPDATE mysqllock_lease
SET released = TRUE, token = token + CAST(sqlc.arg(reserve) AS SIGNED), written_at = UTC_TIMESTAMP(6),
    expires_at = UTC_TIMESTAMP(6) + INTERVAL CAST(sqlc.arg(grace_micros) AS SIGNED) MICROSECOND
WHERE name = sqlc.arg(name) AND owner = sqlc.arg(owner) AND released = FALSE;

-- name: LeaseRewind :exec
-- Moves a row's times back as if it had been written now, so the lease is never shorter than its holder expects.
UPDATE mysqllock_lease
SET expires_at = expires_at - INTERVAL TIMESTAMPDIFF(MICROSECOND, UTC_TIMESTAMP(6), written_at) MICROSECOND,
    acquired_at = acquired_at - INTERVAL TIMESTAMPDIFF(MICROSECOND, UTC_TIMESTAMP(6), written_at) MICROSECOND,
    written_at = UTC_TIMESTAMP(6)
WHERE name = sqlc.arg(name) AND written_at > UTC_TIMESTAMP(6)
  AND TIMESTAMPDIFF(MICROSECOND, '1970-01-01', written_at) = CAST(sqlc.arg(written_micros) AS SIGNED);

-- name: LeaseListUnused :many
-- With the for-update locks, whose holders may have died.
SELECT name, kind, owner, token, released FROM mysqllock_lease
WHERE name > sqlc.arg(after) AND (expires_at < UTC_TIMESTAMP(6) - INTERVAL 1 MINUTE OR (kind = 'for-update' AND released = FALSE))
ORDER BY name LIMIT ?;

-- name: LeaseDelete :exec
DELETE mysqllock_lease FROM (mysqllock_lease FORCE INDEX (PRIMARY))
WHERE name IN (sqlc.slice(names)) AND owner IN (sqlc.slice(owners)) AND expires_at <= UTC_TIMESTAMP(6);

-- name: FloorRaise :exec
INSERT INTO mysqllock_floor (id, token) VALUES (1, ?) ON DUPLICATE KEY UPDATE token = GREATEST(token, VALUES(token));

-- name: RowInsert :exec
INSERT INTO mysqllock_row (owner) VALUES (?);

-- name: RowLock :one
SELECT owner FROM mysqllock_row WHERE owner = ? LIMIT 1 FOR UPDATE NOWAIT;

-- name: TablesCheck :exec
-- Fails if a table is missing.
SELECT 1 FROM mysqllock_lease, mysqllock_floor, mysqllock_row LIMIT 0;
