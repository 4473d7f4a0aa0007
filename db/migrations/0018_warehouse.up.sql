-- The rename fences old nodes, which would ship from no location and sell past a shortage.
ALTER TABLE movement RENAME COLUMN entries TO items;

-- On hand is stock - deficit + committed - incoming. At most one of stock and deficit is above zero.
ALTER TABLE product
    ADD COLUMN deficit     BIGINT  NOT NULL DEFAULT 0,
    ADD COLUMN incoming    BIGINT  NOT NULL DEFAULT 0,
    ADD COLUMN untracked   BOOLEAN NOT NULL DEFAULT FALSE,
    ADD COLUMN expected_on DATE; -- when what is incoming should arrive

-- The locations besides main, which every shop has.
CREATE TABLE location (
    code VARBINARY(256) NOT NULL PRIMARY KEY,
    name VARCHAR(255)   NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_general_ci;

-- What a location has of a product. A row changes only together with the product's version.
CREATE TABLE location_stock (
    sku        VARBINARY(128) NOT NULL,
    location   VARBINARY(256) NOT NULL,
    on_hand    BIGINT         NOT NULL,
    counted_at DATETIME(6), -- the as_of of its latest count
    PRIMARY KEY (sku, location),
    CONSTRAINT location_not_negative CHECK (on_hand >= 0)
) ENGINE = InnoDB;

-- What has entered or left a location in the last week, for a late count to apply on top.
-- The movements say so too, but among all the sales.
CREATE TABLE location_flow (
    sku      VARBINARY(128) NOT NULL,
    location VARBINARY(256) NOT NULL,
    moved_at DATETIME(6)    NOT NULL,
    version  BIGINT         NOT NULL, -- of the product
    delta    BIGINT         NOT NULL,
    PRIMARY KEY (sku, location, moved_at, version),
    KEY location_flow_by_age (moved_at)
) ENGINE = InnoDB;

-- The products that are short. It stands in for a partial index, as refund_due does.
CREATE TABLE shortage (
    sku VARBINARY(128) NOT NULL PRIMARY KEY
) ENGINE = InnoDB;

ALTER TABLE adjustment
    ADD COLUMN location VARBINARY(256) NOT NULL DEFAULT 'main',
    ADD COLUMN incoming BIGINT         NOT NULL DEFAULT 0;

CREATE TABLE transfer (
    sku             VARBINARY(128) NOT NULL,
    idempotency_key VARBINARY(255) NOT NULL,
    quantity        BIGINT         NOT NULL,
    from_location   VARBINARY(256) NOT NULL,
    to_location     VARBINARY(256) NOT NULL,
    created_at      DATETIME(6)    NOT NULL,
    PRIMARY KEY (sku, idempotency_key)
) ENGINE = InnoDB;

-- Earlier flows are not known, so a count from before a product's last movement is stale.
INSERT INTO location_stock (sku, location, on_hand, counted_at)
SELECT p.sku, 'main', p.stock + p.committed, (SELECT m.created_at FROM movement m WHERE m.sku = p.sku ORDER BY m.version DESC LIMIT 1)
FROM product p WHERE /* batches of product p */ TRUE;
