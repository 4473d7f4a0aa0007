-- Run once on each member, as root, with a password of your own that is the same on all.
SET GLOBAL super_read_only = OFF;
SET sql_log_bin = 0; -- a member with transactions of its own could not join
CREATE USER replication IDENTIFIED BY 'CHANGE_ME' REQUIRE SSL;
GRANT REPLICATION SLAVE, CONNECTION_ADMIN, BACKUP_ADMIN, GROUP_REPLICATION_STREAM ON *.* TO replication;
SET sql_log_bin = 1;
SET GLOBAL super_read_only = ON;
CHANGE REPLICATION SOURCE TO SOURCE_USER = 'replication', SOURCE_PASSWORD = 'CHANGE_ME' FOR CHANNEL 'group_replication_recovery';
