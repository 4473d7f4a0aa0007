package testdb

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/shop/shop/internal/localdb"
)

// openServer gives the DSN of the server that tests run on, and a function that lets go of it.
func openServer() (dsn string, release func() error, err error) {
	if dsn = os.Getenv("SHOP_TEST_DSN"); dsn != "" {
		return dsn, func() error { return nil }, nil
	}
	ctx := context.Background()
	bin, err := localdb.Find(ctx)
	if err != nil {
		return "", nil, err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", nil, err
	}
	// The folder is kept, one for each server program, because making it takes seconds.
	sum := sha256.Sum256([]byte(bin.Path))
	return openShared(ctx, filepath.Join(cache, "shop", "test", fmt.Sprintf("%s-%x", bin.Flavor, sum[:4])))
}

// openShared joins the test binaries that use the private server in dir. One
// that finds itself alone first drops the databases that crashed runs have left.
func openShared(ctx context.Context, dir string) (dsn string, release func() error, err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", nil, err
	}
	turn, present := flock.New(filepath.Join(dir, "turn.lock")), flock.New(filepath.Join(dir, "present.lock"))
	if err := turn.Lock(); err != nil {
		return "", nil, err
	}
	defer turn.Close()

	srv, err := localdb.Open(ctx, filepath.Join(dir, "data"))
	if err != nil {
		return "", nil, err
	}
	release = func() error { return errors.Join(present.Close(), srv.Close()) }
	alone, err := present.TryLock()
	if alone {
		err = errors.Join(dropLeftovers(ctx, srv.DSN()), present.Unlock())
	}
	if err = errors.Join(err, present.RLock()); err != nil {
		return "", nil, errors.Join(err, release())
	}
	return srv.DSN(), release, nil
}

func dropLeftovers(ctx context.Context, dsn string) error {
	db, err := sql.Open("mysql", dsn)
	if err != nil {
		return err
	}
	defer db.Close()
	rows, err := db.QueryContext(ctx, `SELECT schema_name FROM information_schema.schemata
		WHERE schema_name NOT IN (DATABASE(), 'mysql', 'sys', 'information_schema', 'performance_schema')`)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var name string
		if err := rows.Scan(&name); err != nil {
			return err
		}
		if _, err := db.ExecContext(ctx, "DROP DATABASE `"+name+"`"); err != nil {
			return err
		}
	}
	return rows.Err()
}
