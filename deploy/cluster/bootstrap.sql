-- Run on one member only, and only when no group is running: two would each sell the same stock.
STOP GROUP_REPLICATION;
SET GLOBAL group_replication_bootstrap_group = ON;
START GROUP_REPLICATION;
SET GLOBAL group_replication_bootstrap_group = OFF;
SET PERSIST group_replication_start_on_boot = ON;
