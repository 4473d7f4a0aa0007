-- Every sale rewrites this row, so it stays narrow and nothing that a sale changes is indexed.
CREATE TABLE IF NOT EXISTS product (
    sku                VARBINARY(128) NOT NULL PRIMARY KEY,
    stock              BIGINT         NOT NULL DEFAULT 0,
    committed          BIGINT         NOT NULL DEFAULT 0,
    version            BIGINT         NOT NULL DEFAULT 1, -- raised by every write
    revision           BIGINT         NOT NULL DEFAULT 1, -- raised by edits, not by sales
    price              BIGINT         NOT NULL DEFAULT 0,
    name               VARCHAR(255)   NOT NULL DEFAULT '',
    variant            VARCHAR(255)   NOT NULL DEFAULT '',
    position           BIGINT         NOT NULL DEFAULT 0,
    hidden             BOOLEAN        NOT NULL DEFAULT FALSE,
    low_stock          BIGINT         NOT NULL DEFAULT 0,
    -- A group's limit and start time stand on each of its products, so that a sale needs no join.
    group_name         VARBINARY(255) NOT NULL DEFAULT '',
    limit_per_customer BIGINT         NOT NULL DEFAULT 0, -- 0 is no limit
    sale_starts_at     DATETIME(6),
    KEY product_by_group (group_name, hidden),
    KEY product_by_name (hidden, name),
    CONSTRAINT product_not_oversold CHECK (stock >= 0 AND committed >= 0)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_general_ci;

CREATE TABLE IF NOT EXISTS product_page (
    sku         VARBINARY(128) NOT NULL PRIMARY KEY,
    description MEDIUMTEXT     NOT NULL,
    picture     VARCHAR(2000)  NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_general_ci;

-- Edits take this one row in turn, which keeps the products of a group in agreement.
CREATE TABLE IF NOT EXISTS catalog (
    id TINYINT NOT NULL PRIMARY KEY
) ENGINE = InnoDB;

-- One row for each write of a product's quantities. A batch of 200 orders for
-- one product is one write, so one row holds its 200 movements.
CREATE TABLE IF NOT EXISTS movement (
    sku         VARBINARY(128) NOT NULL,
    version     BIGINT         NOT NULL, -- of the product, after the write
    delta       BIGINT         NOT NULL, -- the sum over entries
    stock_after BIGINT         NOT NULL,
    created_at  DATETIME(6)    NOT NULL,
    entries     MEDIUMTEXT     NOT NULL, -- JSON, oldest first; "also" lists more orders that moved just the same
    PRIMARY KEY (sku, version)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS adjustment (
    sku             VARBINARY(128) NOT NULL,
    idempotency_key VARBINARY(255) NOT NULL,
    delta           BIGINT         NOT NULL,
    reason          VARCHAR(255)   NOT NULL,
    stock_after     BIGINT         NOT NULL,
    created_at      DATETIME(6)    NOT NULL,
    PRIMARY KEY (sku, idempotency_key)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
