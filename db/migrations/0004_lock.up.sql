-- Named locks. The three kinds share this table, so they exclude each other.
CREATE TABLE IF NOT EXISTS lease (
    name        VARBINARY(272) NOT NULL PRIMARY KEY, -- scope, a colon, and up to 255 bytes
    kind        VARBINARY(16)  NOT NULL,
    token       BIGINT         NOT NULL, -- never repeats, so it is also the owner's proof and the row's version
    holder      VARBINARY(300) NOT NULL, -- host and process, for people to read
    released    BOOLEAN        NOT NULL, -- what is left of the lease is a minimum hold
    acquired_at DATETIME(6)    NOT NULL,
    expires_at  DATETIME(6)    NOT NULL
) ENGINE = InnoDB;

-- Fencing tokens come from here, so that they outlive the rows of lease.
CREATE TABLE IF NOT EXISTS lease_token (
    token BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY
) ENGINE = InnoDB;

-- The names that unique-index guards hold or wait for. It is empty at rest.
CREATE TABLE IF NOT EXISTS lock_guard (
    place      BIGINT         NOT NULL, -- 0 holds the name; a waiter's is its arrival, in microseconds
    name       VARBINARY(255) NOT NULL,
    owner      BIGINT         NOT NULL,
    expires_at DATETIME(6)    NOT NULL,
    PRIMARY KEY (place, name)
) ENGINE = InnoDB;
