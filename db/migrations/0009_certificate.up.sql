-- What ACME keeps: the account's key, certificates with their keys, and answers to open challenges.
CREATE TABLE certificate (
    authority VARBINARY(255) NOT NULL, -- the directory's URL, so that a staging certificate is never served in place of a real one
    name      VARBINARY(300) NOT NULL,
    content   MEDIUMBLOB     NOT NULL,
    PRIMARY KEY (authority, name)
) ENGINE = InnoDB;
