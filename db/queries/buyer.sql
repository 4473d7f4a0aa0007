-- name: BuyerGetMany :many
SELECT name, version, holds FROM buyer WHERE name IN (sqlc.slice(names));

-- name: BuyerCompareAndSet :exec
INSERT INTO buyer (name, version, holds, updated_at) VALUES /*repeat*/ (?, sqlc.arg(next_version), ?, NOW(6)) /*end*/
ON DUPLICATE KEY UPDATE
    holds      = IF(version + 1 = VALUES(version), VALUES(holds), holds),
    updated_at = IF(version + 1 = VALUES(version), VALUES(updated_at), updated_at),
    version    = IF(version + 1 = VALUES(version), VALUES(version), version);

-- name: BuyerListIdle :many
SELECT name FROM buyer WHERE name > sqlc.arg(after) AND name LIKE 'hold:%' AND updated_at < NOW(6) - INTERVAL 8 DAY ORDER BY name LIMIT ?;

-- name: BuyerDeleteIdle :exec
DELETE FROM buyer WHERE name IN (sqlc.slice(names)) AND updated_at < NOW(6) - INTERVAL 8 DAY;
