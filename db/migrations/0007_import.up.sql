-- How far an import that adds stock has come. It moves with each transaction
-- and is deleted at the end, so a row is an import to be taken up again.
CREATE TABLE IF NOT EXISTS import_progress (
    digest BINARY(32) NOT NULL PRIMARY KEY, -- of the file
    done   BIGINT     NOT NULL
) ENGINE = InnoDB;
