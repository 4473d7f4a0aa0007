-- The paid orders whose units were all cancelled, as by an exchange, while money stays. It stands in for a partial index, as refund_due does.
CREATE TABLE nothing_to_ship (
    order_id VARBINARY(24) NOT NULL PRIMARY KEY
) ENGINE = InnoDB;
