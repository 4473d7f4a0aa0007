-- A shopper who has signed in. A guest has no row.
CREATE TABLE IF NOT EXISTS session (
    digest     BINARY(32)    NOT NULL PRIMARY KEY, -- of the cookie's token
    phone      VARBINARY(20) NOT NULL,
    expires_at DATETIME(6)   NOT NULL,
    KEY session_by_age (expires_at)
) ENGINE = InnoDB;

-- A guest who ordered and then signed in. An order never changes its customer, so this leads to it.
CREATE TABLE IF NOT EXISTS former_guest (
    customer VARBINARY(64) NOT NULL PRIMARY KEY,
    phone    VARBINARY(20) NOT NULL,
    KEY former_guest_by_phone (phone)
) ENGINE = InnoDB;
