-- Named locks move to the tables of package mysqllock. `shop lock run` may have made those already.

-- This is the fence: from here on a released holder cannot renew, and stops before the lease that is
-- copied below ends. It waits for a for-update lock, whose transaction has the table open.
RENAME TABLE lease TO lease_before_mysqllock;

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

INSERT INTO mysqllock_floor (id, token)
SELECT 1, COALESCE(MAX(t.token), 0) FROM lease_token t /* few rows */
ON DUPLICATE KEY UPDATE token = GREATEST(mysqllock_floor.token, VALUES(token));

-- A for-update lock that was never released has lost its connection, and its holder may still be stopping.
UPDATE lease_before_mysqllock SET released = TRUE, expires_at = NOW(6) + INTERVAL 2 SECOND
WHERE /* batches of lease_before_mysqllock */ TRUE AND kind = 'for-update' AND released = FALSE;

-- A name that is in both tables stays held until the later of its two ends.
INSERT INTO mysqllock_lease (name, kind, owner, token, holder, released, acquired_at, written_at, expires_at)
SELECT l.name, l.kind, l.token, l.token, l.holder, l.released, l.acquired_at, l.acquired_at, l.expires_at
FROM lease_before_mysqllock l WHERE /* batches of lease_before_mysqllock l */ TRUE
ON DUPLICATE KEY UPDATE expires_at = GREATEST(mysqllock_lease.expires_at, VALUES(expires_at));

DROP TABLE lease_before_mysqllock;
DROP TABLE lease_token;
