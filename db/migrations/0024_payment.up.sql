-- The orders whose buyer has pressed Pay, and when each is next compared with the provider.
CREATE TABLE payment_order (
    order_id   VARBINARY(24) NOT NULL PRIMARY KEY,
    due_at     DATETIME(6),                          -- NULL while nothing is left to do
    urgent     BOOLEAN       NOT NULL DEFAULT FALSE, -- money may have come
    wakes      BIGINT        NOT NULL DEFAULT 0,     -- raised with due_at, so that a run cannot clear a later call for one
    checked_at DATETIME(6),
    failures   BIGINT        NOT NULL DEFAULT 0,     -- in a row
    problem    VARCHAR(255)  NOT NULL DEFAULT '',
    KEY payment_order_due (due_at)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- One payment page at the provider.
CREATE TABLE payment_session (
    order_id    VARBINARY(24)  NOT NULL,
    attempt     BIGINT         NOT NULL,
    state       VARBINARY(16)  NOT NULL,
    amount      BIGINT         NOT NULL,
    provider_id VARBINARY(255) NOT NULL DEFAULT '',
    payment_id  VARBINARY(255) NOT NULL DEFAULT '',
    url         VARCHAR(4000)  NOT NULL DEFAULT '', -- while it is open
    failures    BIGINT         NOT NULL DEFAULT 0,  -- to open it
    problem     VARCHAR(255)   NOT NULL DEFAULT '',
    flagged     BOOLEAN        NOT NULL DEFAULT FALSE, -- the merchant has yet to look at the problem
    due_at      DATETIME(6)    NOT NULL,            -- of the next try to open it, or of the last
    created_at  DATETIME(6)    NOT NULL,
    PRIMARY KEY (order_id, attempt),
    KEY payment_session_by_state (state, due_at),
    KEY payment_session_by_provider_id (provider_id),
    KEY payment_session_by_payment (payment_id),
    KEY payment_session_flagged (flagged)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- Money that goes back through the provider. The row is written before the provider is asked.
CREATE TABLE payment_refund (
    order_id    VARBINARY(24)  NOT NULL,
    name        VARBINARY(255) NOT NULL, -- the order's version that calls for it, or the provider's id if it was made there
    attempt     BIGINT         NOT NULL DEFAULT 1, -- raised only by the merchant, after a failure
    state       VARBINARY(16)  NOT NULL,
    amount      BIGINT         NOT NULL,
    payment_id  VARBINARY(255) NOT NULL,
    provider_id VARBINARY(255) NOT NULL,
    problem     VARCHAR(255)   NOT NULL DEFAULT '',
    created_at  DATETIME(6)    NOT NULL,
    PRIMARY KEY (order_id, name),
    KEY payment_refund_by_state (state)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE payment_dispute (
    order_id    VARBINARY(24)  NOT NULL,
    provider_id VARBINARY(255) NOT NULL,
    amount      BIGINT         NOT NULL,
    reason      VARCHAR(255)   NOT NULL,
    status      VARCHAR(255)   NOT NULL, -- in the provider's words
    flagged     BOOLEAN        NOT NULL, -- the merchant has yet to look at this status
    created_at  DATETIME(6)    NOT NULL,
    PRIMARY KEY (order_id, provider_id),
    KEY payment_dispute_flagged (flagged)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- The provider's events, from its webhook or from polling. One that comes again costs no call.
CREATE TABLE payment_notice (
    id         VARBINARY(255) NOT NULL PRIMARY KEY,
    subject    VARBINARY(255) NOT NULL, -- the provider's id of a session or a payment
    handled    BOOLEAN        NOT NULL DEFAULT FALSE,
    created_at DATETIME(6)    NOT NULL,
    KEY payment_notice_by_subject (subject),
    KEY payment_notice_by_age (created_at)
) ENGINE = InnoDB;

-- How far each provider's events have been polled, by its own clock.
CREATE TABLE payment_poll (
    provider  VARBINARY(16) NOT NULL PRIMARY KEY,
    latest_at DATETIME(6)   NOT NULL
) ENGINE = InnoDB;
