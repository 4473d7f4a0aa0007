-- For sqlc only, which does not know that UTC_TIMESTAMP takes a precision. No server runs this.
CREATE PROCEDURE `utc_timestamp`(IN digits INT) BEGIN END;
