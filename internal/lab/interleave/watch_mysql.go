package interleave

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/shop/shop/internal/store"
)

// ProbeTable is the watcher's own table in the scratch database.
const ProbeTable = "lab_deadlock_probe"

// mySQLWaits reports whether all the connections wait for rows. MySQL looks for
// deadlocks in a thread of its own, so waiters that may form a cycle count only once it has looked.
func (w *Watcher) mySQLWaits(ctx context.Context, conns []Conn) (bool, error) {
	all, mayCycle, err := w.readLockWaits(ctx, conns)
	if !all || !mayCycle || err != nil {
		return all, err
	}
	// The first round of the detector may deal with the probe before the sessions. The second begins after it.
	for range 2 {
		if err := w.awaitDetector(ctx); err != nil {
			return false, err
		}
	}
	all, _, err = w.readLockWaits(ctx, conns)
	return all, err
}

// A lock on a new row is listed under the thread that ran into it, so such a waiter seems to block itself.
// That only makes mayCycle true more often.
func (w *Watcher) readLockWaits(ctx context.Context, conns []Conn) (all, mayCycle bool, err error) {
	var waiters, behindWaiters int
	err = w.db.QueryRowContext(ctx, `
		SELECT COUNT(DISTINCT waiter.processlist_id), COUNT(DISTINCT IF(holder.processlist_id IN (`+list(conns)+`), waiter.processlist_id, NULL))
		FROM performance_schema.data_lock_waits w
		STRAIGHT_JOIN performance_schema.threads waiter ON waiter.thread_id = w.requesting_thread_id
		LEFT JOIN performance_schema.threads holder ON holder.thread_id = w.blocking_thread_id
		WHERE waiter.processlist_id IN (`+list(conns)+`)`).Scan(&waiters, &behindWaiters)
	return waiters == len(conns), behindWaiters > 1, err
}

// awaitDetector makes a deadlock of its own, and returns when the server has found it.
func (w *Watcher) awaitDetector(ctx context.Context) error {
	_, err := w.db.ExecContext(ctx, "CREATE TABLE IF NOT EXISTS "+ProbeTable+" (id INT PRIMARY KEY) ENGINE = InnoDB")
	if err != nil {
		return err
	}
	const lockRow = "INSERT INTO " + ProbeTable + " VALUES (?)"
	var crossings []func() error
	for id := range 2 {
		tx, err := w.db.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		defer func() { _ = tx.Rollback() }() // a connection that fails to is closed
		if _, err := tx.ExecContext(ctx, lockRow, id); err != nil {
			return err
		}
		crossings = append(crossings, func() error {
			_, err := tx.ExecContext(ctx, lockRow, 1-id)
			if store.IsDeadlock(err) {
				return nil
			}
			return errors.Join(err, tx.Rollback())
		})
	}
	var both errgroup.Group
	for _, cross := range crossings {
		both.Go(cross)
	}
	return both.Wait()
}
