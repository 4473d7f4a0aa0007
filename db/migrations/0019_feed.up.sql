-- The events of one transaction, until they are given positions. Ids commit out of order, so no reader pages by them.
CREATE TABLE event_pending (
    id         BIGINT      NOT NULL AUTO_INCREMENT PRIMARY KEY,
    stamp      BINARY(16)  NOT NULL, -- a UUID, from which the events' ids are made
    size       BIGINT      NOT NULL, -- how many events
    created_at DATETIME(6) NOT NULL,
    items      MEDIUMBLOB  NOT NULL  -- JSON
) ENGINE = InnoDB;

-- The feed. Positions have no gaps, and commit in order.
CREATE TABLE event (
    first_position BIGINT      NOT NULL PRIMARY KEY,
    stamp          BINARY(16)  NOT NULL,
    size           BIGINT      NOT NULL,
    created_at     DATETIME(6) NOT NULL,
    items          MEDIUMBLOB  NOT NULL -- empty in the last row that was pruned, which marks where the feed begins
) ENGINE = InnoDB;

-- How far each of the shop's own readers has come.
CREATE TABLE event_reader (
    name          VARBINARY(40) NOT NULL PRIMARY KEY,
    read_through  BIGINT        NOT NULL,
    problem       VARCHAR(255)  NOT NULL DEFAULT '', -- why its last delivery failed, until one succeeds
    absent_checks BIGINT        NOT NULL DEFAULT 0   -- checks since a node last said that it runs this reader
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- A receiver that is in use also gets what commands do before the first new node starts.
INSERT INTO event_reader (name, read_through)
SELECT 'webhook', 0 FROM outbox_receiver /* few rows */ WHERE seen_at > NOW(6) - INTERVAL 1 DAY;

DROP TABLE outbox_receiver;
