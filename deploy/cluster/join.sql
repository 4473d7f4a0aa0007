-- Run on each of the other members. From then on they rejoin by themselves after a restart.
STOP GROUP_REPLICATION;
START GROUP_REPLICATION;
SET PERSIST group_replication_start_on_boot = ON;
