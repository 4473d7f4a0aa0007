package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"

	"github.com/golang-migrate/migrate/v4"
	"github.com/golang-migrate/migrate/v4/database"
	migratemysql "github.com/golang-migrate/migrate/v4/database/mysql"
	"github.com/golang-migrate/migrate/v4/source/iofs"

	"github.com/shop/shop/db"
)

// SchemaVersion is the newest migration in this binary. Migrations are numbered from 1 without gaps.
func SchemaVersion() int {
	files, _ := fs.Glob(db.Migrations, "migrations/*.up.sql") // fails only on a malformed pattern
	return len(files)
}

// Migrate brings the schema up to date. Nodes that start together take turns,
// and a migration that a crash interrupted is run again.
func Migrate(ctx context.Context, dsn string) error {
	source, err := parseShopDSN(dsn)
	if err != nil {
		return err
	}
	pool := sql.OpenDB(source.connector(migrating))
	defer func() { _ = pool.Close() }()
	conn, err := pool.Conn(ctx)
	if err != nil {
		return source.explain(err)
	}
	defer func() { _ = conn.Close() }() // the session's end releases the lock

	if err := takeTurn(ctx, conn); err != nil {
		return fmt.Errorf("wait for the migration lock: %w", err)
	}
	schema, err := migratemysql.WithConnection(ctx, conn, &migratemysql.Config{NoLock: true})
	if err != nil {
		return err
	}
	return upgrade(schema)
}

// takeTurn holds golang-migrate's lock for the whole session, so that a dirty
// version can only be a dead node's. The library gives up on it after 10 s.
func takeTurn(ctx context.Context, conn *sql.Conn) error {
	for {
		schema, err := migratemysql.WithConnection(ctx, conn, &migratemysql.Config{})
		if err == nil {
			err = schema.Lock()
		}
		if !errors.Is(err, database.ErrLocked) {
			return err
		}
		slog.Info("waiting for another node to finish migrating")
	}
}

func upgrade(schema database.Driver) error {
	version, dirty, err := schema.Version()
	if err != nil {
		return err
	}
	if version > SchemaVersion() {
		return errNewerSchema(version)
	}
	if dirty {
		slog.Warn("running an interrupted migration again", "version", version)
		previous := version - 1
		if previous < 1 {
			previous = database.NilVersion
		}
		if err := schema.SetVersion(previous, false); err != nil {
			return err
		}
	}
	files, err := iofs.New(db.Migrations, "migrations")
	if err != nil {
		return err
	}
	migrator, err := migrate.NewWithInstance("iofs", files, "mysql", schema)
	if err != nil {
		return err
	}
	err = migrator.Up()
	if failure, ok := errors.AsType[database.Error](err); ok {
		err = failure.OrigErr // without the whole file that the library quotes
	}
	if err != nil && !errors.Is(err, migrate.ErrNoChange) {
		return fmt.Errorf("migrate: %w; once the cause is mended, start again", err)
	}
	return nil
}

func errNewerSchema(version int) error {
	return fmt.Errorf("the database has schema version %d, but this shop knows only %d; run a newer shop", version, SchemaVersion())
}

// CheckSchema refuses a database whose schema is not this binary's, and changes nothing.
func (db *DB) CheckSchema(ctx context.Context) error {
	row, err := db.SchemaGet(ctx)
	switch {
	case err != nil && number(err) != errUnknownTable && !errors.Is(err, sql.ErrNoRows):
		return err
	case int(row.Version) > SchemaVersion():
		return errNewerSchema(int(row.Version))
	case int(row.Version) < SchemaVersion() || row.Dirty:
		return errors.New("the database holds no shop, or an older one; check its name, or run `shop migrate`")
	}
	return nil
}
