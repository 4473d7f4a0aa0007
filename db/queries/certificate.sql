-- name: CertificateGet :one
SELECT content FROM certificate WHERE authority = ? AND name = ?;

-- name: CertificatePut :exec
INSERT INTO certificate (authority, name, content) VALUES (?, ?, ?) ON DUPLICATE KEY UPDATE content = VALUES(content);

-- name: CertificateDelete :exec
DELETE FROM certificate WHERE authority = ? AND name = ?;
