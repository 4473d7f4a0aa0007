-- Placing an order writes this one row: its lines never change and are always read whole.
CREATE TABLE IF NOT EXISTS orders (
    id             VARBINARY(24)  NOT NULL PRIMARY KEY,
    request_key    BINARY(20)     NOT NULL, -- a digest of the customer, then one of the idempotency key
    fingerprint    BIGINT         NOT NULL, -- digest of what was asked for
    customer       VARBINARY(255) NOT NULL,
    status         ENUM('pending', 'paid', 'shipped', 'refunded', 'cancelled', 'expired') NOT NULL DEFAULT 'pending',
    version        BIGINT         NOT NULL DEFAULT 1,
    needs_refund   BOOLEAN        NOT NULL DEFAULT FALSE,
    double_payment BOOLEAN        NOT NULL DEFAULT FALSE,
    total          BIGINT         NOT NULL,
    created_at     DATETIME(6)    NOT NULL,
    expires_at     DATETIME(6),             -- NULL once it is not pending
    phone          VARBINARY(20)  NOT NULL,
    email          VARCHAR(254)   NOT NULL,
    ship_name      VARCHAR(255)   NOT NULL,
    ship_address   VARCHAR(1000)  NOT NULL,
    reference      VARCHAR(255)   NOT NULL,
    line_items     MEDIUMTEXT     NOT NULL, -- JSON
    UNIQUE KEY orders_once (request_key), -- also finds a customer's orders
    KEY orders_by_status (status, expires_at) -- also finds the holds that have ended
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_general_ci;

-- What happened to an order after it was placed.
CREATE TABLE IF NOT EXISTS order_event (
    order_id   VARBINARY(24)  NOT NULL,
    version    BIGINT         NOT NULL, -- of the order, after the event
    kind       VARBINARY(24)  NOT NULL,
    reference  VARBINARY(255) NOT NULL,
    actor      VARCHAR(255)   NOT NULL,
    created_at DATETIME(6)    NOT NULL,
    PRIMARY KEY (order_id, version)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_general_ci;

-- The orders with needs_refund or double_payment set. MySQL has no partial
-- index, and a full one would tax every order for the sake of a few.
CREATE TABLE IF NOT EXISTS refund_due (
    order_id VARBINARY(24) NOT NULL PRIMARY KEY
) ENGINE = InnoDB;

-- Limits and hold caps span products, so no product's version protects them.
-- An order that one applies to checks and raises its buyer's version as well.
CREATE TABLE IF NOT EXISTS buyer (
    name       VARBINARY(300) NOT NULL PRIMARY KEY,
    version    BIGINT         NOT NULL,
    holds      MEDIUMTEXT     NOT NULL, -- ids of orders that may be pending, space-separated
    updated_at DATETIME(6)    NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = ascii;
