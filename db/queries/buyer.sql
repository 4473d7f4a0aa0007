-- name: BuyerGetMany :many
SELECT name, version, hold_ids FROM buyer WHERE name IN (sqlc.slice(names));

-- name: BuyerLockNoWait :exec
SELECT COUNT(*) FROM buyer FORCE INDEX (PRIMARY) WHERE name IN (sqlc.slice(names)) FOR UPDATE NOWAIT;

-- name: BuyerLock :exec
SELECT version FROM buyer WHERE name = ? FOR UPDATE;

-- name: BuyerCompareAndSet :exec
INSERT INTO buyer (name, version, hold_ids, updated_at) VALUES /*repeat*/ (?, sqlc.arg(next_version), sqlc.arg(holds), NOW(6)) /*end*/
ON DUPLICATE KEY UPDATE
    hold_ids   = IF(version + 1 = VALUES(version), VALUES(hold_ids), hold_ids),
    updated_at = IF(version + 1 = VALUES(version), VALUES(updated_at), updated_at),
    version    = IF(version + 1 = VALUES(version), VALUES(version), version);

-- name: BuyerListIdle :many
SELECT name FROM buyer WHERE name > sqlc.arg(after) AND updated_at < NOW(6) - INTERVAL 8 DAY ORDER BY name LIMIT ?;

-- name: BuyerDeleteIdle :exec
DELETE FROM buyer WHERE name IN (sqlc.slice(names)) AND updated_at < NOW(6) - INTERVAL 8 DAY;
