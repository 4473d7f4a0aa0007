// Package lab races locking strategies on a real database, and shows why the
// flawed ones fail.
//
// A Lab is a scratch database. A Scenario is something to race for, and has
// Strategies. A Contender is a strategy with batching on or off. A round is one
// contender's part of a race: nodes of its own, fresh products, a crowd of calls
// through the HTTP API, and a count that compares the database with the replies.
//
// [Lab.Race] runs rounds one after another. [Lab.Explain] runs two or three callers
// through every interleaving. [Lab.Serve] leaves the calls to another tool.
package lab

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/shop/shop/db"
	"github.com/shop/shop/internal/app"
	"github.com/shop/shop/internal/lab/labdb"
	"github.com/shop/shop/internal/lab/scratch"
)

// A Lab is a scratch database, with the shop's schema but not its CHECK constraint.
type Lab struct {
	Server scratch.Server

	scratch   scratch.Database
	token     string
	queries   *labdb.Queries
	setupNode *app.App // a node with safe strategies, which makes the products and pending orders
	rounds    atomic.Int64
}

// With runs fn on a new lab, on the server of dsn, and then drops the lab's
// database, even if ctx has ended. The database that dsn names is never opened.
func With(ctx context.Context, dsn string, fn func(*Lab) error) error {
	return scratch.With(ctx, dsn, func(d scratch.Database) error {
		l := &Lab{Server: d.Server, scratch: d, token: rand.Text(), queries: labdb.New(d)}
		return l.use(ctx, fn)
	})
}

func (l *Lab) use(ctx context.Context, fn func(*Lab) error) (err error) {
	if l.setupNode, err = app.New(ctx, l.nodeConfig()); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, l.setupNode.Close()) }()
	if _, err := l.scratch.ExecContext(ctx, db.LabSchema); err != nil {
		return fmt.Errorf("prepare %s: %w", l.scratch.Name, err)
	}
	return fn(l)
}

// Database is the name of the scratch database.
func (l *Lab) Database() string { return l.scratch.Name }
