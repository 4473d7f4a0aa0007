// Package lab races locking strategies on a real database, and shows why the
// flawed ones fail.
//
// A Lab is a scratch database. A Scenario is something to race for, and has
// Strategies. A Contender is a strategy with batching on or off. A heat is one
// contender's turn: nodes of its own, fresh products, a crowd of calls through
// the HTTP API, and a judge who reads the database and the replies.
//
// [Lab.Race] runs heats one after another. [Lab.Explain] runs one with two or
// three callers, a statement at a time. [Lab.Serve] leaves the calls to another tool.
package lab

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/golang-migrate/migrate/v4/database"

	"github.com/shop/shop/db"
	"github.com/shop/shop/internal/app"
	"github.com/shop/shop/internal/lab/labdb"
	"github.com/shop/shop/internal/store"
)

// ScratchPrefix begins the name of every database that the lab makes.
const ScratchPrefix = "shop_lab_"

// A Lab is a scratch database, with the shop's schema but not its CHECK constraint.
type Lab struct {
	Server Server

	scratch *store.Scratch
	token   string
	judge   *labdb.Queries
	keeper  *app.App // a node with safe strategies, which stocks the shelves
	heats   atomic.Int64
}

// A Server is the database server, with the settings that decide what a commit costs.
type Server struct{ store.Server }

// With runs fn on a new lab, on the server of dsn, and then drops the lab's
// database, even if ctx has ended. The database that dsn names is never opened.
func With(ctx context.Context, dsn string, fn func(*Lab) error) (err error) {
	// The time tells whoever finds a database after kill -9 that it is stale.
	prefix := ScratchPrefix + time.Now().UTC().Format("20060102_150405_")
	if err := store.CheckScratch(ctx, dsn, prefix); err != nil {
		return explainDenial("the DROP privilege", err)
	}
	scratch, err := store.NewScratch(ctx, dsn, prefix)
	if err != nil {
		return explainDenial("the CREATE privilege", err)
	}
	pool := scratch.Pool()
	defer func() {
		cleanup := errors.Join(pool.Close(), scratch.Drop(ctx))
		if err != nil && ctx.Err() != nil {
			err = cmp.Or(cleanup, ctx.Err()) // whatever else failed was only cut short
		} else {
			err = errors.Join(err, cleanup)
		}
	}()
	l := &Lab{scratch: scratch, token: rand.Text(), judge: labdb.New(pool)}
	return explainDenial("a privilege", l.use(ctx, pool, fn))
}

func (l *Lab) use(ctx context.Context, pool *sql.DB, fn func(*Lab) error) (err error) {
	if l.keeper, err = app.New(ctx, l.nodeConfig()); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, l.keeper.Close()) }()
	if _, err := pool.ExecContext(ctx, db.LabSchema); err != nil {
		return fmt.Errorf("prepare %s: %w", l.scratch.Name, err)
	}
	if l.Server.Server, err = l.keeper.DB.Server(ctx); err != nil {
		return err
	}
	return fn(l)
}

// Database is the name of the scratch database.
func (l *Lab) Database() string { return l.scratch.Name }

func explainDenial(what string, err error) error {
	if failure, ok := errors.AsType[*database.Error](err); ok {
		err = failure.OrigErr // which golang-migrate does not unwrap
	}
	if !store.IsDenied(err) {
		return err
	}
	return fmt.Errorf("the database user lacks %s on the lab's scratch databases (%w); an administrator can give all that the lab needs with: "+
		"GRANT ALL ON `shop\\_lab\\_%%`.* TO the user", what, err)
}

// String gives the server's make, version and durability settings.
func (s Server) String() string {
	binlog := "log_bin=OFF"
	if s.Binlog {
		binlog = fmt.Sprintf("log_bin=ON, sync_binlog=%d", s.SyncBinlog)
	}
	return fmt.Sprintf("%s, innodb_flush_log_at_trx_commit=%d, %s", s.product(), s.FlushLogAtCommit, binlog)
}

func (s Server) product() string {
	if number, _, ok := strings.Cut(s.Version, "-MariaDB"); ok {
		return "MariaDB " + number
	}
	return "MySQL " + s.Version
}
