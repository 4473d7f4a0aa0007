-- The latest races of a demo shop's lab page, so that their links last. Other shops leave it empty.
CREATE TABLE lab_race (
    seq         BIGINT        NOT NULL AUTO_INCREMENT PRIMARY KEY,
    id          VARBINARY(32) NOT NULL,
    has_results BOOLEAN       NOT NULL,
    report      MEDIUMBLOB    NOT NULL,
    UNIQUE KEY lab_race_by_id (id),
    KEY lab_race_by_age (has_results, seq)
) ENGINE = InnoDB;
