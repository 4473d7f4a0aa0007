-- name: TokenInsert :exec
INSERT INTO token (name, digest, scope, created_by, created_at) VALUES (?, ?, ?, ?, NOW(6));

-- name: TokenList :many
SELECT * FROM token ORDER BY created_at, name;

-- name: TokenRevoke :execrows
UPDATE token SET revoked_at = NOW(6) WHERE name = ? AND revoked_at IS NULL;
