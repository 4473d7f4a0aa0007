package interleave

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	waitingThread = regexp.MustCompile(`(?m)^LOCK WAIT .*\n(?:MariaDB|MySQL) thread id (\d+),`)
	wantedLock    = regexp.MustCompile(`(?m)^(RECORD|TABLE) LOCKS? `)
)

// A waiter is a connection that InnoDB lists as waiting.
type waiter struct {
	conn   Conn
	forRow bool // or else for a table's AUTO_INCREMENT lock, which INSERT ... SELECT keeps while it waits
}

// mariaDBWaits reports whether all the connections wait for InnoDB's locks.
//
// A transaction is listed as waiting just before it looks for a deadlock, and is
// counted as waiting just after. So two waiters count only once the count has caught up with the list.
// It has only those that wait for rows.
func (w *Watcher) mariaDBWaits(ctx context.Context, conns []Conn) (bool, error) {
	allIn := func(waiters []waiter) bool {
		return !slices.ContainsFunc(conns, func(c Conn) bool {
			return !slices.ContainsFunc(waiters, func(one waiter) bool { return one.conn == c })
		})
	}
	before, err := w.readStatus(ctx)
	if all := allIn(before); !all || len(conns) == 1 || err != nil {
		return all, err
	}
	var counted int
	err = w.db.QueryRowContext(ctx, "SHOW GLOBAL STATUS LIKE 'Innodb_row_lock_current_waits'").Scan(new(string), &counted)
	if err != nil {
		return false, err
	}
	after, err := w.readStatus(ctx)
	throughout := slices.DeleteFunc(after, func(one waiter) bool { return !slices.Contains(before, one) })
	for _, one := range throughout {
		if one.forRow {
			counted--
		}
	}
	return counted >= 0 && allIn(throughout), err
}

// readStatus lists the connections that wait. INNODB_TRX would do, but stays stale while it is polled.
func (w *Watcher) readStatus(ctx context.Context) (waiters []waiter, err error) {
	var status string
	if err := w.db.QueryRowContext(ctx, "SHOW ENGINE INNODB STATUS").Scan(new(string), new(string), &status); err != nil {
		return nil, err
	}
	// What comes before the first transaction includes the latest deadlock, with its waits.
	for _, transaction := range strings.Split(status, "\n---TRANSACTION ")[1:] {
		match, wanted := waitingThread.FindStringSubmatch(transaction), wantedLock.FindStringSubmatch(transaction)
		if match != nil && wanted != nil {
			id, err := strconv.ParseInt(match[1], 10, 64)
			if err != nil {
				return nil, err
			}
			waiters = append(waiters, waiter{Conn(id), wanted[1] == "RECORD"})
		}
	}
	return waiters, nil
}
