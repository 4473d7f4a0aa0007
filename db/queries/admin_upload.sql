-- name: UploadInsert :exec
INSERT INTO upload (id, file_name, digest, report, changed_at) VALUES (?, ?, ?, '', NOW(6));

-- name: UploadGet :one
SELECT * FROM upload WHERE id = ?;

-- name: UploadListConfirmed :many
SELECT id, file_name, state, actor, changed_at FROM upload WHERE state <> 'ready' ORDER BY changed_at DESC LIMIT ?;

-- name: UploadLastAdded :one
SELECT changed_at FROM upload WHERE digest = ? AND stock_mode = 'add' AND state IN ('queued', 'running', 'done')
ORDER BY changed_at DESC LIMIT 1;

-- name: UploadQueue :exec
UPDATE upload SET state = 'queued', stock_mode = ?, hide_new = ?, conflicts = ?, shown_conflicts = ?, chosen_columns = ?,
    location = ?, as_of = ?, actor = ?, changed_at = NOW(6)
WHERE id = ? AND state = 'ready';

-- name: UploadNext :one
SELECT * FROM upload WHERE state IN ('queued', 'running') ORDER BY changed_at LIMIT 1;

-- name: UploadProgress :exec
UPDATE upload SET state = 'running', done = ?, total = ? WHERE id = ? AND state IN ('queued', 'running');

-- name: UploadEnd :exec
UPDATE upload SET state = ?, report = ?, changed_at = NOW(6) WHERE id = ?;

-- name: UploadPrune :exec
DELETE FROM upload
WHERE (state = 'ready' AND changed_at < NOW(6) - INTERVAL 1 DAY)
   OR (state IN ('done', 'stopped') AND changed_at < NOW(6) - INTERVAL 30 DAY);

-- name: UploadPartInsert :exec
INSERT INTO upload_part (upload_id, number, content) VALUES (?, ?, ?);

-- name: UploadPartGet :one
SELECT content FROM upload_part WHERE upload_id = ? AND number = ?;

-- name: UploadPartListSpent :many
SELECT upload_id, number FROM upload_part WHERE upload_id NOT IN (SELECT id FROM upload WHERE state IN ('ready', 'queued', 'running'));

-- name: UploadPartDelete :exec
DELETE FROM upload_part WHERE upload_id = ? AND number = ?;
