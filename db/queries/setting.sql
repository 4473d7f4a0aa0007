-- name: SettingGet :one
SELECT value FROM setting WHERE name = ?;

-- name: SettingLock :exec
INSERT INTO setting (name, value) VALUES (?, '{}') ON DUPLICATE KEY UPDATE name = name;

-- name: SettingUpdate :exec
UPDATE setting SET value = ? WHERE name = ?;
