ALTER TABLE upload
    ADD COLUMN conflicts       VARBINARY(8)   NOT NULL DEFAULT '', -- whose value stands where both the file and the shop changed a field
    ADD COLUMN shown_conflicts MEDIUMTEXT,                         -- the keys of those that the merchant saw, with spaces between
    ADD COLUMN chosen_columns  MEDIUMTEXT,                         -- JSON: a list of FIELD=HEADER
    ADD COLUMN location        VARBINARY(256) NOT NULL DEFAULT '',
    ADD COLUMN as_of           DATETIME(6);                        -- when the quantities were counted
