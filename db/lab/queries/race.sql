-- These alone run on the shop's own database.

-- name: RaceInsert :exec
INSERT INTO lab_race (id, has_results, report) VALUES (?, ?, ?);

-- name: RaceGet :one
SELECT report FROM lab_race WHERE id = ?;

-- name: RaceBeyond :one
SELECT seq FROM lab_race WHERE has_results = TRUE ORDER BY seq DESC LIMIT 1 OFFSET ?;

-- name: RaceForgetUpTo :exec
DELETE FROM lab_race WHERE seq <= ?;

-- name: RaceForgetEmpty :exec
DELETE FROM lab_race WHERE has_results = FALSE;
