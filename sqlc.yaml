version: "2"
sql:
  - engine: mysql
    schema: [db/migrations, db/schema_migrations.sql, db/shop_migration.sql]
    queries: db/queries
    gen:
      go:
        package: dbgen
        out: internal/dbgen
        omit_unused_structs: true
        initialisms: [id, sku, sms, url]
        rename:
          skus: SKUs
          ids: IDs
        overrides:
          # Names, keys and SKUs are text, kept in VARBINARY so that they compare exactly.
          - { db_type: varbinary, go_type: string }
          - { column: orders.status, go_type: string }
  # The lab's flawed recipes and its counts, which run only in scratch databases, and the races that its page keeps.
  - engine: mysql
    schema: [db/migrations, db/lab/schema.sql]
    queries: db/lab/queries
    gen:
      go:
        package: labdb
        out: internal/lab/labdb
        omit_unused_structs: true
        initialisms: [id, sku]
        rename:
          skus: SKUs
        overrides:
          - { db_type: varbinary, go_type: string }
          - { column: orders.status, go_type: string }
  # The public lock package, which links nothing of the shop's.
  - engine: mysql
    schema: [mysqllock/schema.sql, mysqllock/internal/lockdb/builtin.sql]
    queries: mysqllock/queries.sql
    gen:
      go:
        package: lockdb
        out: mysqllock/internal/lockdb
        omit_unused_structs: true
        overrides:
          - { db_type: varbinary, go_type: string }
