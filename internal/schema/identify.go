package schema

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/shop/shop/db"
	"github.com/shop/shop/internal/dbgen"
)

const (
	versionTable  = "schema_migrations"
	progressTable = "shop_migration"
	// Named locks may put their tables in any database, so these say nothing of whose it is.
	lockTablePrefix = "mysqllock_"
	// Shops up to this version have no progress table, and are known by their other tables.
	lastUnmarkedVersion = 8
)

var errNotAShop = errors.New("the database is not a shop's")

// contents is what a database holds.
type contents struct {
	columns map[string][]string // by table, in order
	version int                 // 0 if it has none
	dirty   bool
}

func (c contents) applied() int {
	if c.dirty {
		return c.version - 1
	}
	return c.version
}

// identify reads a database, and fails unless it is empty or a shop's that these migrations can open.
func identify(ctx context.Context, conn *sql.Conn, migrations []migration) (contents, error) {
	c := contents{columns: map[string][]string{}}
	rows, err := queryText(ctx, conn, `SELECT table_name, column_name FROM information_schema.columns
		WHERE table_schema = DATABASE() ORDER BY ordinal_position`)
	if err != nil {
		return c, err
	}
	for _, row := range rows {
		if table := row[0]; !strings.HasPrefix(table, lockTablePrefix) {
			c.columns[table] = append(c.columns[table], row[1])
		}
	}
	if columns, ok := c.columns[versionTable]; ok {
		if !slices.Equal(columns, []string{"version", "dirty"}) {
			return c, c.errForeign()
		}
		row, err := dbgen.New(conn).SchemaGet(ctx)
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			return c, err
		}
		c.version, c.dirty = int(row.Version), row.Dirty
	}
	if c.applied() < 0 || !c.has(progressTable, db.ProgressTable) && !c.isEmpty() && !c.isUnmarkedShop(migrations) {
		return c, c.errForeign()
	}
	return c, refuseNewer(c.version, len(migrations))
}

// isEmpty allows for the version table of a first start that got no further.
func (c contents) isEmpty() bool {
	_, versioned := c.columns[versionTable]
	return len(c.columns) == 0 || len(c.columns) == 1 && versioned && c.applied() == 0
}

// isUnmarkedShop reports whether the database has the first table of a shop and every
// other that its version calls for, and no other table under one of a shop's names.
func (c contents) isUnmarkedShop(migrations []migration) bool {
	if c.version < 1 || c.version > lastUnmarkedVersion || c.columns[progressTable] != nil {
		return false
	}
	for i, steps := range migrations[:lastUnmarkedVersion] {
		for j, create := range steps {
			table := create.newTables()[0]
			required := i < c.applied() || i == 0 && j == 0
			if (required || c.columns[table] != nil) && !c.has(table, create.sql) {
				return false
			}
		}
	}
	return true
}

var columnDefinition = regexp.MustCompile(`(?m)^ +([a-z_]+) +[A-Z]`)

// has reports whether a table has every column of a CREATE TABLE statement.
func (c contents) has(table, create string) bool {
	return !slices.ContainsFunc(columnDefinition.FindAllStringSubmatch(create, -1), func(column []string) bool {
		return !slices.Contains(c.columns[table], column[1])
	})
}

func (c contents) errForeign() error {
	tables := slices.Sorted(maps.Keys(c.columns))
	const most = 5
	if len(tables) > most {
		tables = append(tables[:most], "...")
	}
	return fmt.Errorf("%w: it has another program's tables (%s). Nothing was changed; give the shop an empty database of its own",
		errNotAShop, strings.Join(tables, ", "))
}

// checkNamesAreFree keeps a coming migration from taking over a table that somebody put beside the shop's.
func (c contents) checkNamesAreFree(migrations []migration) error {
	ours := map[string]bool{}
	for i, steps := range migrations {
		for _, s := range steps {
			for _, table := range s.newTables() {
				if i >= max(c.version, lastUnmarkedVersion) && !ours[table] && c.columns[table] != nil {
					return c.errNameTaken(table)
				}
				ours[table] = true
			}
		}
	}
	return nil
}

func (c contents) errNameTaken(table string) error {
	// A restore replaces only the tables that the backup has. Those of later versions stay, with the progress table.
	if c.columns[progressTable] != nil {
		return fmt.Errorf("the database has schema version %d, but also the table %s, whose name a later version needs. Nothing was changed. "+
			"If a backup was restored over a newer database, restore it into an empty one; if the table is your own, rename the table", c.version, table)
	}
	return fmt.Errorf("the table %s is not the shop's, and this version needs its name. Nothing was changed; rename the table, and start again", table)
}

// makesLockTables reports whether m is the migration that moves named locks to their own tables.
func (m migration) makesLockTables() bool {
	return slices.ContainsFunc(m, func(s step) bool { return slices.Contains(s.newTables(), lockTablePrefix+"lease") })
}

// queryText runs a query that sqlc cannot check, and gives each value as text.
func queryText(ctx context.Context, conn *sql.Conn, query string, args ...any) (table [][]string, err error) {
	rows, err := conn.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	for rows.Next() {
		row, targets := make([]string, len(columns)), make([]any, len(columns))
		for i := range row {
			targets[i] = &row[i]
		}
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		table = append(table, row)
	}
	return table, rows.Err()
}
