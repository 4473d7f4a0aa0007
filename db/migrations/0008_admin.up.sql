-- A way into the admin pages that has not been used yet.
CREATE TABLE IF NOT EXISTS admin_link (
    digest     BINARY(32)  NOT NULL PRIMARY KEY, -- of the link's secret
    expires_at DATETIME(6) NOT NULL
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS admin_session (
    digest     BINARY(32)   NOT NULL PRIMARY KEY, -- of the cookie's token
    name       VARCHAR(100) NOT NULL,
    time_zone  VARCHAR(64)  NOT NULL,
    created_at DATETIME(6)  NOT NULL,
    expires_at DATETIME(6)  NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- A file of products on its way in. Any node may take, preview or import it.
CREATE TABLE IF NOT EXISTS upload (
    id         VARBINARY(32) NOT NULL PRIMARY KEY,
    file_name  VARCHAR(255)  NOT NULL,
    digest     BINARY(32)    NOT NULL, -- of the file
    state      ENUM('ready', 'queued', 'running', 'done', 'stopped') NOT NULL DEFAULT 'ready',
    stock_mode VARBINARY(8)  NOT NULL DEFAULT '',
    hide_new   BOOLEAN       NOT NULL DEFAULT FALSE,
    actor      VARCHAR(100)  NOT NULL DEFAULT '',
    done       BIGINT        NOT NULL DEFAULT 0, -- products so far
    total      BIGINT        NOT NULL DEFAULT 0,
    report     MEDIUMTEXT    NOT NULL,           -- JSON, once it has ended
    changed_at DATETIME(6)   NOT NULL,
    KEY upload_by_state (state, changed_at)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- A file may be larger than the server's max_allowed_packet.
CREATE TABLE IF NOT EXISTS upload_part (
    upload_id VARBINARY(32) NOT NULL,
    number    INT           NOT NULL,
    content   MEDIUMBLOB    NOT NULL,
    PRIMARY KEY (upload_id, number)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS picture (
    name         VARBINARY(48) NOT NULL PRIMARY KEY, -- a digest of the content, and its extension
    unused_since DATETIME(6),                        -- when a sweep first found no product that shows it
    content      MEDIUMBLOB    NOT NULL
) ENGINE = InnoDB;
