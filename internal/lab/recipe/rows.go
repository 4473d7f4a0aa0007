package recipe

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/shop/shop/internal/lab/sqlscan"
	"github.com/shop/shop/internal/store"
)

const (
	shownRows   = 5
	shownLength = 60
)

// A result is the first rows of a query, as SQL literals.
type result struct {
	columns []string
	rows    [][]string
	count   int64
}

func query(ctx context.Context, conn *sql.Conn, text string) (r result, err error) {
	rows, err := conn.QueryContext(ctx, text)
	if err != nil {
		return r, err
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	if err != nil {
		return r, err
	}
	values, targets := make([]driver.Value, len(types)), make([]any, len(types))
	for i, column := range types {
		r.columns, targets[i] = append(r.columns, column.Name()), (*any)(&values[i])
	}
	for rows.Next() {
		if r.count++; r.count > shownRows {
			continue
		}
		if err := rows.Scan(targets...); err != nil {
			return r, err
		}
		row := make([]string, len(values))
		for i, value := range values {
			if row[i] = sqlscan.Literal(value); types[i].DatabaseTypeName() == "DECIMAL" {
				row[i] = strings.Trim(row[i], "'")
			}
		}
		r.rows = append(r.rows, row)
	}
	return r, rows.Err()
}

func (r result) String() string {
	if r.count == 0 {
		return "no row"
	}
	var rows []string
	for _, row := range r.rows {
		values := make([]string, len(row))
		for i, value := range row {
			if values[i] = clip(value); plainName.MatchString(strings.TrimPrefix(r.columns[i], "@")) {
				values[i] = r.columns[i] + " = " + values[i]
			}
		}
		rows = append(rows, strings.Join(values, ", "))
	}
	if more := r.count - int64(len(rows)); more > 0 {
		rows = append(rows, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(rows, "; ")
}

func clip(value string) string {
	if runes := []rune(value); len(runes) > shownLength {
		return string(runes[:shownLength]) + "…"
	}
	return value
}

// refusalOf words an error that a correct program can meet, and that ends its session. For any other it gives "".
func refusalOf(err error) (words string, deadlock bool) {
	refusal, ok := errors.AsType[*mysql.MySQLError](err)
	switch {
	case !ok:
		return "", false
	case refusal.Number == 1020: // MariaDB with innodb_snapshot_isolation
		return "the row has changed since the snapshot", false
	case store.IsDeadlock(err), refusal.Number == 3058: // among named locks
		return "deadlock", true
	case store.IsDuplicate(err):
		return "duplicate key", false
	case store.IsLockTimeout(err):
		return "lock not available", false
	}
	switch refusal.Number {
	case 3819, 4025:
		return "a CHECK constraint refuses it", false
	case 1451, 1452:
		return "a foreign key refuses it", false
	case 1264, 1690:
		return "out of range", false
	case 1644:
		return "signal: " + shown(refusal.Message), false
	}
	return "", false
}

// blame turns the server's rejection of a statement into a mistake on its line.
func (s statement) blame(err error) error {
	if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok && !store.IsUnavailable(err) && !store.IsDenied(err) {
		return mistake(s.line, "%s (error %d)", strings.Join(strings.Fields(refusal.Message), " "), refusal.Number)
	} else if err != nil {
		return fmt.Errorf("line %d: %w", s.line, err)
	}
	return nil
}
