-- How far the latest migration has come. It is made before any other table, so
-- it also marks the database as a shop's.
CREATE TABLE IF NOT EXISTS shop_migration (
    id            TINYINT       NOT NULL PRIMARY KEY, -- always 1
    version       BIGINT        NOT NULL,
    steps_done    BIGINT        NOT NULL,
    tables_before VARBINARY(64) NOT NULL, -- if the next step is DDL that has begun: a digest of its tables before it
    rows_done     BIGINT        NOT NULL, -- if it runs in batches: how many rows they have covered,
    last_key      BLOB          NOT NULL  -- and the key of the last, as SQL literals in a JSON array
) ENGINE = InnoDB;
