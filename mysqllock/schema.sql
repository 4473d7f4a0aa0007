-- One row for each name that is held, or was of late. All kinds share it, so they exclude each other.
CREATE TABLE IF NOT EXISTS mysqllock_lease (
    name        VARBINARY(272) NOT NULL PRIMARY KEY, -- the scope, a colon and the name
    kind        VARBINARY(16)  NOT NULL,
    owner       BIGINT         NOT NULL, -- random for each claim, so it is also the row's version
    token       BIGINT         NOT NULL,
    holder      VARBINARY(300) NOT NULL, -- host and process, for people to read
    released    BOOLEAN        NOT NULL, -- what is left of the lease is a minimum hold
    acquired_at DATETIME(6)    NOT NULL, -- UTC, like the other times
    written_at  DATETIME(6)    NOT NULL, -- in the future only if the clock has been set back
    expires_at  DATETIME(6)    NOT NULL
) ENGINE = InnoDB;

-- At most one row: the highest token of any row that was deleted from mysqllock_lease.
CREATE TABLE IF NOT EXISTS mysqllock_floor (
    id    TINYINT NOT NULL PRIMARY KEY,
    token BIGINT  NOT NULL
) ENGINE = InnoDB;

-- The rows that for-update holders keep locked. None is ever committed.
CREATE TABLE IF NOT EXISTS mysqllock_row (
    owner BIGINT NOT NULL PRIMARY KEY
) ENGINE = InnoDB;
