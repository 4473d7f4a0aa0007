CREATE TABLE IF NOT EXISTS setting (
    name  VARBINARY(64) NOT NULL PRIMARY KEY,
    value TEXT          NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS token (
    name       VARBINARY(64) NOT NULL PRIMARY KEY,
    digest     BINARY(32)    NOT NULL,
    scope      VARBINARY(16) NOT NULL,
    created_at DATETIME(6)   NOT NULL,
    revoked_at DATETIME(6)
) ENGINE = InnoDB;
