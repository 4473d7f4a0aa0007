-- What the shop has yet to tell the outside, and what became of it.
CREATE TABLE IF NOT EXISTS outbox (
    id         VARBINARY(40) NOT NULL PRIMARY KEY, -- time-ordered
    channel    ENUM('webhook', 'code', 'notice') NOT NULL,
    state      ENUM('queued', 'sent', 'failed', 'unknown') NOT NULL DEFAULT 'queued',
    -- When a queued message is next due, or its claim runs out. For the rest, when they ended.
    due_at     DATETIME(6)   NOT NULL,
    claimed_by BIGINT        NOT NULL DEFAULT 0, -- the dispatcher that owes a result, or 0
    attempts   BIGINT        NOT NULL DEFAULT 0,
    created_at DATETIME(6)   NOT NULL,
    life       BIGINT        NOT NULL, -- seconds for which it is worth sending; 0 is for ever
    kind       VARBINARY(40) NOT NULL,
    recipient  VARBINARY(20) NOT NULL,
    problem    VARCHAR(255)  NOT NULL DEFAULT '',
    body       MEDIUMBLOB    NOT NULL,
    KEY outbox_by_due (state, channel, due_at),
    KEY outbox_by_recipient (recipient)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- Requests that read the same latest code pick the same next seq, and only one can insert it.
CREATE TABLE IF NOT EXISTS sms_code (
    phone      VARBINARY(20) NOT NULL,
    seq        BIGINT        NOT NULL,
    message_id VARBINARY(40) NOT NULL,
    digest     BINARY(32)    NOT NULL,
    tries      BIGINT        NOT NULL DEFAULT 0,
    used       BOOLEAN       NOT NULL DEFAULT FALSE,
    created_at DATETIME(6)   NOT NULL,
    PRIMARY KEY (phone, seq),
    KEY sms_code_by_age (created_at)
) ENGINE = InnoDB;

-- Kept as long as the order, so that pruning a message cannot let it be sent again.
CREATE TABLE IF NOT EXISTS sms_notice (
    order_id   VARBINARY(24) NOT NULL,
    event      VARBINARY(24) NOT NULL,
    message_id VARBINARY(40) NOT NULL,
    PRIMARY KEY (order_id, event)
) ENGINE = InnoDB;

-- How much of each daily cap is used.
CREATE TABLE IF NOT EXISTS sms_quota (
    day  DATE          NOT NULL,
    name VARBINARY(80) NOT NULL,
    used BIGINT        NOT NULL,
    PRIMARY KEY (day, name)
) ENGINE = InnoDB;

-- Where the demo provider delivers.
CREATE TABLE IF NOT EXISTS sms_inbox (
    message_id VARBINARY(40) NOT NULL PRIMARY KEY,
    phone      VARBINARY(20) NOT NULL,
    kind       VARBINARY(40) NOT NULL,
    body       TEXT          NOT NULL,
    created_at DATETIME(6)   NOT NULL,
    KEY sms_inbox_by_phone (phone),
    KEY sms_inbox_by_age (created_at)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- When a node last said that it has a webhook receiver, for commands that run without the node's flags.
CREATE TABLE IF NOT EXISTS outbox_receiver (
    id      TINYINT     NOT NULL PRIMARY KEY,
    seen_at DATETIME(6) NOT NULL
) ENGINE = InnoDB;
