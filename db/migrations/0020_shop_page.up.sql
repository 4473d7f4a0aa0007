-- What the merchant writes, such as the terms. It is apart from the settings, which every node reads each second.
CREATE TABLE shop_page (
    name VARBINARY(32) NOT NULL PRIMARY KEY,
    body MEDIUMTEXT    NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
