-- name: ServerNow :one
SELECT CAST(NOW(6) AS DATETIME(6)) AS now;

-- name: ServerDescribe :one
SELECT VERSION() AS version,
       CAST(@@global.read_only AS SIGNED) AS read_only,
       CAST(@@global.innodb_flush_log_at_trx_commit AS SIGNED) AS flush_log_at_commit,
       CAST(@@global.log_bin AS SIGNED) AS log_bin,
       CAST(@@global.sync_binlog AS SIGNED) AS sync_binlog;

-- name: SchemaGet :one
SELECT version, dirty FROM schema_migrations;
