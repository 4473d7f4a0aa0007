-- name: EventPendingInsert :exec
INSERT INTO event_pending (stamp, size, items, created_at) VALUES /*repeat*/ (?, ?, ?, NOW(6)) /*end*/;

-- name: EventPendingList :many
SELECT * FROM event_pending ORDER BY id LIMIT ?;

-- name: EventPendingExists :one
SELECT EXISTS (SELECT 1 FROM event_pending);

-- name: EventPendingDelete :exec
-- A plain DELETE of most of a small table scans it, and waits for the rows that sales have yet to commit.
-- So does one that forces the index and reads only its column, hence the test of size.
DELETE event_pending FROM (event_pending FORCE INDEX (PRIMARY)) WHERE id IN (sqlc.slice(ids)) AND size >= 0;

-- name: EventInsert :exec
INSERT INTO event (first_position, stamp, size, created_at, items) VALUES /*repeat*/ (?, ?, ?, ?, ?) /*end*/;

-- name: EventGetLast :one
SELECT first_position, stamp, size FROM event ORDER BY first_position DESC LIMIT 1;

-- name: EventGetFirst :one
SELECT * FROM event ORDER BY first_position LIMIT 1;

-- name: EventGetAt :one
SELECT first_position, CAST(TIMESTAMPDIFF(MICROSECOND, created_at, NOW(6)) AS SIGNED) AS age_micros
FROM event WHERE first_position <= ? ORDER BY first_position DESC LIMIT 1;

-- name: EventList :many
SELECT * FROM event WHERE first_position >= sqlc.arg(from_position) AND first_position <= sqlc.arg(to_position) ORDER BY first_position;

-- name: EventListOldest :many
SELECT first_position, size, CAST(TIMESTAMPDIFF(DAY, created_at, NOW(6)) AS SIGNED) AS age_days
FROM event ORDER BY first_position LIMIT ?;

-- name: EventDeleteBefore :execrows
DELETE FROM event WHERE first_position < ?;

-- name: EventEmpty :exec
UPDATE event SET items = '' WHERE first_position = ?;
