-- What a customer has towards each limit, so that an order need not read their earlier ones.
-- A missing tally is counted from the orders when it is needed, so there is no backfill.
-- The rename fences old nodes, which would sell without adding to a tally. Their steps are fenced already.
ALTER TABLE buyer RENAME COLUMN holds TO hold_ids;

ALTER TABLE buyer ADD COLUMN tallies MEDIUMTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci NOT NULL; -- JSON, or empty
