package chaos

import (
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

var sessionLimits = regexp.MustCompile(`(innodb_lock_wait_timeout|max_execution_time|, max_statement_time) = \d+`)

// TestNoTransactionKeepsRowsWhileItWaits shows why the bounds for a locked row and a frozen node hold, with no stopwatch.
// It takes the sessions' own limits away, which start anew at each row. Under each strategy a transaction then
// takes one product and meets another that is locked, as its node freezes. Only a limit on that whole statement can end it.
func TestNoTransactionKeepsRowsWhileItWaits(t *testing.T) {
	overlap(t)
	f := startFleet(t, startServer(t), 1)
	n := f.nodes[0]
	var work []func()
	for i, strategy := range placeStrategies {
		work = append(work, func() { f.place(strategy, shoptest.Cart("ann", otherSKUs[i], hot), via(n)) })
	}
	for _, strategy := range []string{"for-update", "cas"} {
		e := f.place("", shoptest.Cart("ann", otherSKUs[len(work)], hot), via(n))
		work = append(work, func() { f.step(via(n), strategy, e, "cancel") })
	}

	// Each waits in the tap until all have come, so that none learns from another that the row is locked.
	var arrived atomic.Int64
	frozen := make(chan struct{})
	f.watcher.Store(new(func(_ *node, _ *session, statement string) string {
		locks := strings.Contains(statement, "FOR UPDATE") || strings.Contains(statement, "INSERT INTO product")
		if locks && strings.Contains(statement, "'"+hot+"'") {
			arrived.Add(1)
			select {
			case <-frozen:
			case <-t.Context().Done():
			}
		}
		return sessionLimits.ReplaceAllString(statement, "$1 = 1000000")
	}))
	n.Stop()
	f.start(n)
	outside := connectPlain(t, f.dsn)
	console, err := outside.BeginTx(t.Context(), nil)
	must(t, err)
	_, err = console.ExecContext(t.Context(), "SELECT stock FROM product WHERE sku = ? FOR UPDATE", hot)
	must(t, err)
	var clients sync.WaitGroup
	t.Cleanup(clients.Wait)
	for _, one := range work {
		clients.Go(one)
	}
	testdb.Eventually(t, "every transaction is about to lock", func() bool { return arrived.Load() >= int64(len(work)) })
	must(t, freezeNode(n))
	close(frozen)

	testdb.Eventually(t, "the database has dropped the frozen node's sessions, and so freed its rows", func() bool {
		var sessions int
		must(t, outside.QueryRowContext(t.Context(), "SELECT COUNT(*) FROM information_schema.processlist WHERE db = DATABASE()").Scan(&sessions))
		return sessions == 2 // the console, and this query
	})
	n.Signal(syscall.SIGCONT)
	for _, sku := range otherSKUs {
		f.sellUnder([]string{""}, sku, n)
	}
	must(t, console.Rollback())
	clients.Wait()
	f.verify()
}
