-- The orders whose buyer has withdrawn, until that is dealt with. It stands in for a partial index, as refund_due does.
CREATE TABLE withdrawal_open (
    order_id VARBINARY(24) NOT NULL PRIMARY KEY
) ENGINE = InnoDB;
