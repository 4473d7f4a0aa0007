-- name: EventReaderAttend :exec
INSERT INTO event_reader (name, read_through) VALUES (?, ?) ON DUPLICATE KEY UPDATE absent_checks = 0;

-- name: EventReaderGet :one
SELECT * FROM event_reader WHERE name = ?;

-- name: EventReaderList :many
SELECT * FROM event_reader ORDER BY name;

-- name: EventReaderAdvance :exec
UPDATE event_reader SET read_through = sqlc.arg(to_position) WHERE name = ? AND read_through = sqlc.arg(from_position);

-- name: EventReaderSetProblem :exec
UPDATE event_reader SET problem = ? WHERE name = ?;

-- name: EventReaderCountAbsence :exec
UPDATE event_reader SET absent_checks = absent_checks + 1;

-- name: EventReaderDeleteAbsent :exec
DELETE FROM event_reader WHERE absent_checks > ?;
