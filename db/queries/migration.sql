-- name: MigrationLock :one
SELECT CAST(GET_LOCK(sqlc.arg(name), 10) AS SIGNED) AS taken;

-- name: MigrationProgressGet :one
SELECT * FROM shop_migration WHERE version = ?;

-- name: MigrationProgressSave :exec
REPLACE INTO shop_migration (id, version, steps_done, tables_before, rows_done, last_key) VALUES (1, ?, ?, ?, ?, ?);
