-- name: ServerNow :one
SELECT CAST(NOW(6) AS DATETIME(6)) AS `now`;

-- name: ServerDescribe :one
SELECT VERSION() AS version,
       CAST(CONCAT(@@global.read_only) NOT IN ('0', 'OFF') OR CONCAT(@@global.innodb_read_only) NOT IN ('0', 'OFF') AS SIGNED) AS read_only,
       CAST(@@global.log_bin AND @@global.binlog_format = 'STATEMENT' AS SIGNED) AS logs_statements,
       CAST(@@global.innodb_flush_log_at_trx_commit AS SIGNED) AS flush_log_at_commit,
       CAST(@@global.log_bin AS SIGNED) AS log_bin,
       CAST(@@global.sync_binlog AS SIGNED) AS sync_binlog;

-- name: SchemaGet :one
SELECT version, dirty FROM schema_migrations;

-- name: RowCountCheck :exec
-- Fails with "subquery returns more than 1 row" unless the statement before it
-- affected just so many rows. The server then drops the rest of the packet.
SELECT (SELECT 1 UNION ALL SELECT 1 FROM DUAL WHERE ROW_COUNT() <> CAST(sqlc.arg(affected) AS SIGNED));
