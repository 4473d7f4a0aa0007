-- The browser that asked for a code, which alone can try it. Empty for a caller of the API.
ALTER TABLE sms_code ADD COLUMN asker VARBINARY(64) NOT NULL DEFAULT '';
