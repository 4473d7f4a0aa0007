ALTER TABLE upload
    ADD COLUMN conflicts      VARBINARY(8) NOT NULL DEFAULT '', -- whose value stands where both the file and the shop changed a field
    ADD COLUMN chosen_columns MEDIUMTEXT;                       -- JSON: a list of FIELD=HEADER
