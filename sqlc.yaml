version: "2"
sql:
  - engine: mysql
    schema: [db/migrations, db/schema_migrations.sql]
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
