-- name: TallyGetMany :many
SELECT * FROM tally FORCE INDEX (PRIMARY) WHERE name IN (sqlc.slice(names));

-- name: TallyLockNoWait :exec
SELECT COUNT(*) FROM tally FORCE INDEX (PRIMARY) WHERE name IN (sqlc.slice(names)) FOR UPDATE NOWAIT;

-- name: TallyLock :exec
SELECT version FROM tally WHERE name = ? FOR UPDATE;

-- name: TallyCompareAndSet :exec
INSERT INTO tally (name, version, stamp, units) VALUES /*repeat*/ (?, sqlc.arg(next_version), ?, ?) /*end*/
ON DUPLICATE KEY UPDATE
    stamp   = IF(version + 1 = VALUES(version), VALUES(stamp), stamp),
    units   = IF(version + 1 = VALUES(version), VALUES(units), units),
    version = IF(version + 1 = VALUES(version), VALUES(version), version);

-- name: TallyDeleteLike :exec
DELETE FROM tally WHERE name LIKE sqlc.arg(pattern);

-- name: GroupRevisions :many
SELECT sku, group_name, revision FROM product FORCE INDEX (product_by_group) WHERE group_name IN (sqlc.slice(group_names));
