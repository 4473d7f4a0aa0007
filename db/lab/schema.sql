-- The constraint would stop a flawed recipe at zero, and so hide its fault.
ALTER TABLE product DROP CONSTRAINT product_not_oversold;

-- A lock that is an inserted row.
CREATE TABLE lab_lock (
    name       VARBINARY(255) NOT NULL PRIMARY KEY,
    owner      BIGINT         NOT NULL,
    expires_at DATETIME(6)
) ENGINE = InnoDB;

-- A lock that is only a version.
CREATE TABLE lab_version (
    name    VARBINARY(255) NOT NULL PRIMARY KEY,
    version BIGINT         NOT NULL DEFAULT 0
) ENGINE = InnoDB;

-- Rows to lock FOR UPDATE. Nothing keeps a name from having two.
CREATE TABLE lab_row (
    id   BIGINT         NOT NULL AUTO_INCREMENT PRIMARY KEY,
    name VARBINARY(255) NOT NULL,
    KEY lab_row_by_name (name)
) ENGINE = InnoDB;
