// Package schema tells a shop's database from any other, and brings it up to date.
//
// golang-migrate orders the migrations and records the version. MySQL cannot roll
// back a file, so this package runs each statement as a step and records it: a
// migration that was interrupted goes on where it stopped.
package schema

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"slices"

	"github.com/golang-migrate/migrate/v4"
	"github.com/golang-migrate/migrate/v4/database"
	migratemysql "github.com/golang-migrate/migrate/v4/database/mysql"
	"github.com/golang-migrate/migrate/v4/source/iofs"

	"github.com/shop/shop/db"
	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/store"
)

const (
	filePattern = "migrations/*.up.sql"
	batchRows   = 5000
)

// Version is the newest migration in this binary. Migrations are numbered from 1 without gaps.
func Version() int {
	files, _ := fs.Glob(db.Migrations, filePattern) // fails only on a malformed pattern
	return len(files)
}

// Migrate brings an empty database or a shop's up to date, and refuses any other
// without changing it. Nodes that start together take turns.
func Migrate(ctx context.Context, dsn string) error {
	return store.WithMigrationConn(ctx, dsn, func(conn *sql.Conn) error {
		if err := store.CheckBinlog(ctx, conn); err != nil {
			return err
		}
		return apply(ctx, conn, db.Migrations, batchRows)
	})
}

// Check refuses a database whose schema is not this binary's, and changes nothing.
func Check(ctx context.Context, dsn string) error {
	return store.WithMigrationConn(ctx, dsn, func(conn *sql.Conn) error {
		migrations, err := parseAll(db.Migrations)
		if err != nil {
			return err
		}
		found, err := identify(ctx, conn, migrations)
		if err == nil && found.applied() < len(migrations) {
			return errors.New("the database holds no shop, or an older one; check its name, or run `shop migrate`")
		}
		return err
	})
}

// CheckLocks refuses a shop's database whose nodes may keep their named locks in other tables
// than this binary would, since two hosts could then hold one name. Any other database passes.
func CheckLocks(ctx context.Context, dsn string) error {
	return store.WithMigrationConn(ctx, dsn, func(conn *sql.Conn) error {
		migrations, err := parseAll(db.Migrations)
		if err != nil {
			return err
		}
		found, err := identify(ctx, conn, migrations)
		switch {
		case errors.Is(err, errNotAShop):
			return nil
		case err == nil && found.version > 0 && slices.ContainsFunc(migrations[found.applied():], migration.makesLockTables):
			return errors.New("the database holds an older shop, whose locks would not exclude this version's; run `shop migrate`")
		}
		return err
	})
}

// CheckNotNewer fails once a newer shop has begun to migrate the database. It costs one small read.
func CheckNotNewer(ctx context.Context, queries interface {
	SchemaGet(context.Context) (dbgen.SchemaMigration, error)
},
) error {
	row, err := queries.SchemaGet(ctx)
	if err != nil {
		return err
	}
	return refuseNewer(int(row.Version), Version())
}

func refuseNewer(version, known int) error {
	if version > known {
		return fmt.Errorf("the database has schema version %d, but this shop knows only %d; run a newer shop", version, known)
	}
	return nil
}

func apply(ctx context.Context, conn *sql.Conn, files fs.FS, batchRows int) error {
	migrations, err := parseAll(files)
	if err != nil {
		return err
	}
	if err := takeTurn(ctx, conn); err != nil {
		return fmt.Errorf("wait for the migration lock: %w", err)
	}
	found, err := identify(ctx, conn, migrations)
	if err != nil || found.applied() == len(migrations) {
		return err
	}
	if err := found.checkNamesAreFree(migrations); err != nil {
		return err
	}
	if found.dirty {
		slog.Warn("going on with an interrupted migration", "version", found.version)
	} else if found.version > 0 {
		slog.Info("migrating the database", "from", found.version, "to", len(migrations))
	}

	if _, err := conn.ExecContext(ctx, db.ProgressTable); err != nil {
		return err
	}
	if !found.dirty {
		// Nothing is under way. Saved progress could be from before a backup was restored, and would skip steps.
		if err := (&runner{conn: conn}).commit(ctx, "", progress{}); err != nil {
			return err
		}
	}
	versions, err := migratemysql.WithConnection(ctx, conn, &migratemysql.Config{NoLock: true})
	if err != nil {
		return err
	}
	source, err := iofs.New(files, "migrations")
	if err != nil {
		return err
	}
	run := func(version int) error {
		return (&runner{conn: conn, batchRows: batchRows}).run(ctx, version, migrations[version-1])
	}
	migrator, err := migrate.NewWithInstance("iofs", source, "mysql", &stepDriver{versions, found.applied(), run})
	if err != nil {
		return err
	}
	if err := migrator.Up(); err != nil {
		return fmt.Errorf("migrate: %w; once the cause is mended, start again", err)
	}
	return nil
}

// takeTurn takes golang-migrate's lock for the rest of the session, which the library
// would do only after it has made its table. The server frees the lock of a dead node
// when its last statement has ended, so whoever gets the lock finds nothing under way.
func takeTurn(ctx context.Context, conn *sql.Conn) error {
	var name string
	if err := conn.QueryRowContext(ctx, "SELECT DATABASE()").Scan(&name); err != nil {
		return err
	}
	lock, err := database.GenerateAdvisoryLockId(name + ":" + versionTable)
	if err != nil {
		return err
	}
	for {
		if taken, err := dbgen.New(conn).MigrationLock(ctx, lock); err != nil || taken == 1 {
			return err
		}
		slog.Info("waiting for another node to finish migrating")
	}
}

// A stepDriver is golang-migrate's MySQL driver, with migrations that can be resumed.
type stepDriver struct {
	database.Driver
	applied int
	run     func(version int) error
}

// Version hides an interrupted migration, so that the library runs it again. The
// stored version stays as it is, and so keeps older binaries from starting.
func (d *stepDriver) Version() (version int, dirty bool, err error) {
	if d.applied == 0 {
		return database.NilVersion, false, nil
	}
	return d.applied, false, nil
}

// Run runs the next migration. Its file is parsed already, but the library waits until it is read.
func (d *stepDriver) Run(file io.Reader) error {
	if _, err := io.Copy(io.Discard, file); err != nil {
		return err
	}
	d.applied++
	return d.run(d.applied)
}
