package interleave

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var waitingThread = regexp.MustCompile(`(?m)^LOCK WAIT .*\n(?:MariaDB|MySQL) thread id (\d+),`)

// mariaDBWaits reports whether all the connections wait for rows.
//
// A transaction is listed as waiting just before it looks for a deadlock, and is
// counted as waiting just after. So two waiters count only once the count has caught up with the list.
func (w *Watcher) mariaDBWaits(ctx context.Context, conns []Conn) (bool, error) {
	lacks := func(waiters []Conn) func(Conn) bool {
		return func(c Conn) bool { return !slices.Contains(waiters, c) }
	}
	before, err := w.readStatus(ctx)
	if all := !slices.ContainsFunc(conns, lacks(before)); !all || len(conns) == 1 || err != nil {
		return all, err
	}
	var counted int
	err = w.db.QueryRowContext(ctx, "SHOW GLOBAL STATUS LIKE 'Innodb_row_lock_current_waits'").Scan(new(string), &counted)
	if err != nil {
		return false, err
	}
	after, err := w.readStatus(ctx)
	throughout := slices.DeleteFunc(after, lacks(before))
	return counted >= len(throughout) && !slices.ContainsFunc(conns, lacks(throughout)), err
}

// readStatus lists the connections that wait for a row. INNODB_TRX would do, but stays stale while it is polled.
func (w *Watcher) readStatus(ctx context.Context) (waiters []Conn, err error) {
	var status string
	if err := w.db.QueryRowContext(ctx, "SHOW ENGINE INNODB STATUS").Scan(new(string), new(string), &status); err != nil {
		return nil, err
	}
	// What comes before the first transaction includes the latest deadlock, with its waits.
	for _, transaction := range strings.Split(status, "\n---TRANSACTION ")[1:] {
		if match := waitingThread.FindStringSubmatch(transaction); match != nil && strings.Contains(transaction, "\nRECORD LOCKS ") {
			id, err := strconv.ParseInt(match[1], 10, 64)
			if err != nil {
				return nil, err
			}
			waiters = append(waiters, Conn(id))
		}
	}
	return waiters, nil
}
