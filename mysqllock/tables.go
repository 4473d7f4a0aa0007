package mysqllock

import (
	"context"
	"database/sql"
	_ "embed"
	"fmt"
	"strings"

	"github.com/shop/shop/mysqllock/internal/lockdb"
)

// Schema is the DDL that [CreateTables] runs, for programs that have their own migrations: three
// CREATE TABLE IF NOT EXISTS statements, each ended by a semicolon. The tables' names begin with "mysqllock_".
func Schema() string { return schema }

//go:embed schema.sql
var schema string

// CreateTables makes the package's tables in db's database, unless they are there. Any number of
// processes may call it at once. It needs the CREATE privilege only if a table is missing.
func CreateTables(ctx context.Context, db *sql.DB) error {
	err := newPool(db).run(ctx, func(ctx context.Context, conn *sql.Conn) error {
		if err := queries(conn).TablesCheck(ctx); errorNumber(err) != errNoSuchTable {
			return err
		}
		for statement := range strings.SplitSeq(strings.TrimSuffix(schema, ";\n"), ";\n") {
			if _, err := conn.ExecContext(ctx, statement); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("create the lock tables: %w", err)
	}
	return nil
}

// leaseRow is a name's row in mysqllock_lease. The zero value stands for a missing row.
type leaseRow = lockdb.LeaseGetRow

// readRows reads the rows of some keys, without locking them.
func readRows(ctx context.Context, q *lockdb.Queries, keys ...string) (map[string]leaseRow, error) {
	rows, err := q.LeaseGet(ctx, keys)
	byKey := make(map[string]leaseRow, len(rows))
	for _, row := range rows {
		byKey[row.Name] = row
	}
	return byKey, err
}
