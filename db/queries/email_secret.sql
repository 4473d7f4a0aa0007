-- name: EmailSecretInsert :exec
INSERT INTO email_secret (id, secret) VALUES (1, ?) ON DUPLICATE KEY UPDATE id = id;

-- name: EmailSecretGet :one
SELECT secret FROM email_secret WHERE id = 1;
