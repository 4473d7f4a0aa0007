-- name: GuardInsert :exec
-- No row lives longer than 3 s. The queries below take one that ends over 10 s from now for ended: the clock has been set back.
INSERT INTO lock_guard (place, name, owner, expires_at)
VALUES /*repeat*/ (sqlc.arg(place), sqlc.arg(name), sqlc.arg(owner), NOW(6) + INTERVAL CAST(sqlc.arg(life_micros) AS SIGNED) MICROSECOND) /*end*/;

-- name: GuardRenew :exec
UPDATE lock_guard FORCE INDEX (PRIMARY)
SET expires_at = NOW(6) + INTERVAL CAST(sqlc.arg(life_micros) AS SIGNED) MICROSECOND
WHERE place = 0 AND owner = sqlc.arg(owner) AND name IN (sqlc.slice(names));

-- name: GuardDelete :exec
DELETE lock_guard FROM (lock_guard FORCE INDEX (PRIMARY))
WHERE owner = sqlc.arg(owner) AND place IN (0, sqlc.arg(place)) AND name IN (sqlc.slice(names));

-- name: GuardDeleteEnded :exec
DELETE lock_guard FROM (lock_guard FORCE INDEX (PRIMARY))
WHERE place = 0 AND (expires_at <= NOW(6) OR expires_at > NOW(6) + INTERVAL 10 SECOND) AND name IN (sqlc.slice(names));

-- name: GuardSurvey :one
-- The place that a waiter would get now, and whether anybody has begun to wait of late.
SELECT CAST(UNIX_TIMESTAMP(NOW(6)) * 1000000 AS SIGNED) AS place,
       EXISTS (SELECT 1 FROM lock_guard
               WHERE lock_guard.place > CAST(UNIX_TIMESTAMP(NOW(6)) * 1000000 AS SIGNED) - CAST(sqlc.arg(within_micros) AS SIGNED)
                 AND lock_guard.expires_at <= NOW(6) + INTERVAL 10 SECOND) AS crowded;

-- name: GuardListAhead :many
SELECT name, place, CAST((expires_at <= NOW(6) OR expires_at > NOW(6) + INTERVAL 10 SECOND) AS SIGNED) AS ended
FROM lock_guard FORCE INDEX (PRIMARY)
WHERE (place = 0 OR (place > sqlc.arg(after) AND place < sqlc.arg(before))) AND name IN (sqlc.slice(names));

-- name: GuardSweep :execrows
DELETE FROM lock_guard WHERE expires_at <= NOW(6) OR expires_at > NOW(6) + INTERVAL 10 SECOND ORDER BY place, name LIMIT ?;
