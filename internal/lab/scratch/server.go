package scratch

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/shop/shop/internal/store"
)

// A Server is the database server, with the settings that decide what a commit costs.
type Server struct{ store.Server }

func describe(ctx context.Context, dsn string) (Server, error) {
	db, err := store.Open(ctx, dsn)
	if err != nil {
		return Server{}, err
	}
	server, err := db.Server(ctx)
	return Server{server}, errors.Join(err, db.Close())
}

// String gives the server's make, version and durability settings.
func (s Server) String() string {
	binlog := "log_bin=OFF"
	if s.Binlog {
		binlog = fmt.Sprintf("log_bin=ON, sync_binlog=%d", s.SyncBinlog)
	}
	return fmt.Sprintf("%s, innodb_flush_log_at_trx_commit=%d, %s", s.Product(), s.FlushLogAtCommit, binlog)
}

// IsMariaDB tells the two makes apart.
func (s Server) IsMariaDB() bool { return strings.Contains(s.Version, "-MariaDB") }

// Product gives the server's make and version.
func (s Server) Product() string {
	if number, _, ok := strings.Cut(s.Version, "-MariaDB"); ok {
		return "MariaDB " + number
	}
	return "MySQL " + s.Version
}

// Column gives the first column of each row of a query.
func Column[T any](ctx context.Context, db Querier, query string) (values []T, err error) {
	rows, err := db.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var value T
		if err := rows.Scan(&value); err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, rows.Err()
}

// A Querier is a pool or a connection.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}
