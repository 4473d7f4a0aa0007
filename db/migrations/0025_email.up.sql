-- An email's recipient is its order's id, so the outbox holds no address.
ALTER TABLE outbox
    MODIFY channel   ENUM('webhook', 'code', 'notice', 'email') NOT NULL,
    MODIFY recipient VARBINARY(24) NOT NULL;

-- The one secret from which the links in emails are made.
CREATE TABLE email_secret (
    id     TINYINT    NOT NULL PRIMARY KEY,
    secret BINARY(32) NOT NULL
) ENGINE = InnoDB;
