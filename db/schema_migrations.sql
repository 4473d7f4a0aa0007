-- golang-migrate makes this table. It is declared here only so that sqlc knows it.
CREATE TABLE schema_migrations (version BIGINT NOT NULL PRIMARY KEY, dirty BOOLEAN NOT NULL);
