-- The database's time when a node last looked. One that lies in the future shows that the clock was set back, and by how much.
CREATE TABLE clock (
    only_row TINYINT     NOT NULL PRIMARY KEY,
    seen_at  DATETIME(6) NOT NULL
) ENGINE = InnoDB;
