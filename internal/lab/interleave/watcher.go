package interleave

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/shop/shop/internal/lab/scratch"
	"github.com/shop/shop/internal/store"
)

// Patience is how long a statement runs before it counts as waiting, where the server cannot be asked.
const Patience = 200 * time.Millisecond

// A Conn is a connection's id in the server.
type Conn int64

// A Watcher asks the server whether statements wait for a lock.
type Watcher struct {
	// ByTime is set if the user may not ask. Set it also for locks on whole tables, whose waits the server reports late.
	ByTime bool

	db       scratch.Database
	rowWaits func(context.Context, []Conn) (bool, error)
}

// NewWatcher makes a watcher for connections of the same user as db's.
func NewWatcher(ctx context.Context, db scratch.Database) (*Watcher, error) {
	var detects, instrumented bool
	if err := db.QueryRowContext(ctx, "SELECT @@innodb_deadlock_detect, @@performance_schema").Scan(&detects, &instrumented); err != nil {
		return nil, err
	} else if !detects {
		return nil, errors.New("the server has innodb_deadlock_detect off; turn it on, or use the private server")
	}
	w := &Watcher{db: db}
	if w.rowWaits = w.mariaDBWaits; !db.Server.IsMariaDB() {
		w.rowWaits, w.ByTime = w.mySQLWaits, !instrumented
	}
	_, err := w.WaitsForRow(ctx, 0)
	if store.IsDenied(err) {
		w.ByTime, err = true, nil
	}
	return w, err
}

// allWait reports whether each of the statements waits, and will until another is sent.
func (w *Watcher) allWait(ctx context.Context, statements []*Statement) (bool, error) {
	if w.ByTime {
		return !slices.ContainsFunc(statements, func(s *Statement) bool { return time.Since(s.since) < Patience }), nil
	}
	var others []Conn
	for _, s := range statements {
		if waits, err := w.waitsForName(ctx, s); err != nil {
			return false, err
		} else if !waits {
			others = append(others, s.Conn)
		}
	}
	if others == nil {
		return true, nil
	}
	return w.rowWaits(ctx, others)
}

// waitsForName also asks who has the lock: a waiter's state stays "User lock" until its thread next runs.
func (w *Watcher) waitsForName(ctx context.Context, s *Statement) (waits bool, err error) {
	for _, name := range s.LockNames {
		err = w.db.QueryRowContext(ctx, `SELECT COUNT(*) FROM information_schema.processlist
			WHERE id = ? AND state = 'User lock' AND IS_USED_LOCK(?) <> id`, s.Conn, name).Scan(&waits)
		if waits || err != nil {
			break
		}
	}
	return waits, err
}

// Kill ends the statement that a connection is running, even if ctx has ended.
func (w *Watcher) Kill(ctx context.Context, conn Conn) error {
	const errUnknownThread = 1094
	_, err := w.db.ExecContext(context.WithoutCancel(ctx), fmt.Sprint("KILL QUERY ", conn))
	if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok && refusal.Number == errUnknownThread {
		return nil
	}
	return err
}

func list(conns []Conn) string {
	ids := make([]string, len(conns))
	for i, conn := range conns {
		ids[i] = strconv.FormatInt(int64(conn), 10)
	}
	return strings.Join(ids, ",")
}

// WaitsForRow reports whether a connection waits for a row's lock.
func (w *Watcher) WaitsForRow(ctx context.Context, conn Conn) (bool, error) {
	return w.rowWaits(ctx, []Conn{conn})
}
