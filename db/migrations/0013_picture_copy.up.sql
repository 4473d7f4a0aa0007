-- A picture at each size that pages show, made when it is first asked for.
CREATE TABLE picture_copy (
    name    VARBINARY(48) NOT NULL,
    size    INT           NOT NULL, -- pixels along the longer side, at most
    content MEDIUMBLOB    NOT NULL, -- empty where the picture itself serves
    PRIMARY KEY (name, size)
) ENGINE = InnoDB;
