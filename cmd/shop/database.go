package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/alecthomas/kong"

	"github.com/shop/shop/internal/localdb"
	"github.com/shop/shop/internal/schema"
	"github.com/shop/shop/internal/store"
)

const (
	dataFolder     = "shop-data"
	demoDataFolder = "shop-demo-data"
)

// Database is the flags that say where the data is.
type Database struct {
	DSN  string `name:"dsn" help:"MySQL or MariaDB to use: user:password@tcp(host:3306)/database, or a mysql:// URL. A cluster's hosts are separated by commas."`
	Data string `placeholder:"DIR" help:"Folder of the private server, which is used when there is no --dsn. The default is shop-data, or shop-demo-data with --demo."`
}

// AfterApply lets --data outrank SHOP_DSN, or an import meant for a scratch folder would reach the real shop.
func (d *Database) AfterApply(line *kong.Context) error {
	if typed(line, "data") && typed(line, "dsn") {
		return errors.New("give --dsn or --data, not both")
	}
	if typed(line, "data") {
		d.DSN = ""
	}
	return nil
}

// typed reports whether a flag is on the command line, and not only in the environment.
func typed(line *kong.Context, flag string) bool {
	return slices.ContainsFunc(line.Path, func(p *kong.Path) bool { return p.Flag != nil && p.Flag.Name == flag && !p.Resolved })
}

// ShopOrDemo is Database for the commands that also serve the demo.
type ShopOrDemo struct {
	Database `embed:""`
	Demo     bool `help:"Use the demo shop."`
}

func (s ShopOrDemo) database() Database {
	if s.Demo {
		s.useDemoFolder()
	}
	return s.Database
}

// useDemoFolder gives the demo its own default folder, apart from real data.
func (d *Database) useDemoFolder() { d.Data = cmp.Or(d.Data, demoDataFolder) }

func (d Database) folder() string { return cmp.Or(d.Data, dataFolder) }

// withDSN runs fn with the database's DSN, and keeps the private server up meanwhile.
func (d Database) withDSN(ctx context.Context, fn func(dsn string) error) error {
	if d.DSN != "" {
		return fn(d.DSN)
	}
	server, err := localdb.Open(ctx, d.folder())
	if err != nil {
		return err
	}
	return errors.Join(fn(server.DSN()), server.Close())
}

// migrated runs fn on the database, which is made and migrated if need be.
func (d Database) migrated(ctx context.Context, fn func(*store.DB) error) error {
	return d.withDSN(ctx, func(dsn string) error {
		if err := schema.Migrate(ctx, dsn); err != nil {
			return err
		}
		return withDB(ctx, dsn, fn)
	})
}

// existing runs fn on a database that is there already, and migrates nothing: a
// mistyped folder must not pass for an empty shop.
func (d Database) existing(ctx context.Context, fn func(*store.DB) error) error {
	if err := d.checkFolder(); err != nil {
		return err
	}
	return d.withDSN(ctx, func(dsn string) error {
		if err := schema.Check(ctx, dsn); err != nil {
			return err
		}
		return withDB(ctx, dsn, fn)
	})
}

func (d Database) checkFolder() error {
	if d.DSN == "" && !localdb.Exists(d.folder()) {
		return fmt.Errorf("there is no shop in %s; name its folder with --data (the demo's is %s), or give --dsn", d.folder(), demoDataFolder)
	}
	return nil
}

func withDB(ctx context.Context, dsn string, fn func(*store.DB) error) error {
	db, err := store.Open(ctx, dsn)
	if err != nil {
		return err
	}
	return errors.Join(fn(db), db.Close())
}
