// Package scratch gives the lab a database of its own, and drops it afterwards.
package scratch

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/shop/shop/internal/store"
)

// Prefix begins the name of every database that the lab makes.
const Prefix = "shop_lab_"

// A Database is empty at first. Its connections wait minutes for their next statement.
type Database struct {
	*sql.DB
	Name, DSN string
	Server    Server
}

// With runs fn on a new database, on the server of dsn, and then drops it, even
// if ctx has ended. The database that dsn names is never opened.
func With(ctx context.Context, dsn string, fn func(Database) error) (err error) {
	// The time tells whoever finds a database after kill -9 that it is stale.
	prefix := Prefix + time.Now().UTC().Format("20060102_150405_")
	if err := store.CheckScratch(ctx, dsn, prefix); err != nil {
		return explainDenial("the DROP privilege", err)
	}
	made, err := store.NewScratch(ctx, dsn, prefix)
	if err != nil {
		return explainDenial("the CREATE privilege", err)
	}
	d := Database{DB: made.Pool(), Name: made.Name, DSN: made.DSN}
	d.SetMaxIdleConns(4)
	defer func() {
		cleanup := errors.Join(d.Close(), made.Drop(ctx))
		if err != nil && ctx.Err() != nil {
			err = cmp.Or(cleanup, ctx.Err()) // whatever else failed was only cut short
		} else {
			err = errors.Join(err, cleanup)
		}
	}()
	if d.Server, err = describe(ctx, d.DSN); err != nil {
		return err
	}
	return explainDenial("a privilege", fn(d))
}

func explainDenial(what string, err error) error {
	if !store.IsDenied(err) {
		return err
	}
	return fmt.Errorf("the database user lacks %s on the lab's scratch databases (%w); an administrator can give all that the lab needs with: "+
		"GRANT ALL ON `shop\\_lab\\_%%`.* TO the user", what, err)
}
