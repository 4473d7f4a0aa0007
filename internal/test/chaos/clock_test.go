package chaos

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

// A fakeClock is the time of day as one database server sees it, through libfaketime. The machine's own is untouched.
type fakeClock struct {
	t    *testing.T
	file string
	db   *sql.DB
}

func startOnFakeClock(t *testing.T) (c *fakeClock, dsn string) {
	t.Helper()
	libraries, _ := filepath.Glob("/usr/lib/*/faketime/libfaketimeMT.so.1")
	if len(libraries) == 0 {
		t.Fatal("Debian's libfaketime is not installed; `make test` installs it")
	}
	c = &fakeClock{t: t, file: filepath.Join(t.TempDir(), "offset")}
	c.write(0)
	own := testdb.NewServerUnder(t, []string{
		"env", "LD_PRELOAD=" + libraries[0], "FAKETIME_TIMESTAMP_FILE=" + c.file, "FAKETIME_CACHE_DURATION=1",
		"FAKETIME_DONT_FAKE_MONOTONIC=1", "FAKETIME_FORCE_MONOTONIC_FIX=0", "NO_FAKE_STAT=1",
	}, "--skip-log-bin")
	dsn = "root@tcp(" + own.Addr + ")/shop"
	c.db = connectPlain(t, dsn+"?time_zone=%27%2B00:00%27")
	return c, dsn
}

func (c *fakeClock) write(offset time.Duration) {
	must(c.t, os.WriteFile(c.file+".new", fmt.Appendf(nil, "%+d\n", offset/time.Second), 0o600))
	must(c.t, os.Rename(c.file+".new", c.file))
}

// set returns once the server's clock is that far from the machine's.
func (c *fakeClock) set(offset time.Duration) {
	c.t.Helper()
	c.write(offset)
	c.await("the clock has stepped", "ABS(UNIX_TIMESTAMP() - ?) < 600", time.Now().Add(offset).Unix())
}

func (c *fakeClock) await(what, condition string, args ...any) {
	c.t.Helper()
	testdb.Eventually(c.t, what, func() (yes bool) {
		return c.db.QueryRowContext(c.t.Context(), "SELECT "+condition, args...).Scan(&yes) == nil && yes
	})
}

// Holds last a day, or at most ten minutes. So one that ends in between has been stretched by a step of an hour.
const nothingStretched = `NOT EXISTS (SELECT 1 FROM orders WHERE status = 'pending' AND expires_at BETWEEN NOW(6) + INTERVAL 10 MINUTE AND NOW(6) + INTERVAL 2 HOUR)
	AND NOT EXISTS (SELECT 1 FROM location_flow WHERE moved_at > NOW(6)) AND NOT EXISTS (SELECT 1 FROM sms_code WHERE created_at > NOW(6))
	AND NOT EXISTS (SELECT 1 FROM outbox WHERE state = 'queued' AND created_at > NOW(6))`

// TestClockSteps sets the database's clock an hour ahead and back again, and in the long run also behind.
func TestClockSteps(t *testing.T) {
	overlap(t)
	if !provided(t, runtime.GOOS == "linux", "Linux, for libfaketime") {
		return
	}
	clock, dsn := startOnFakeClock(t)
	f := directFleet(t, dsn, 2).withProviders().open()
	var selling, jobs, corrections []time.Duration
	var was time.Duration
	for _, offset := range scale([]time.Duration{time.Hour, 0}, []time.Duration{time.Hour, 0, -time.Hour, 0}) {
		// Codes and counts span several requests, which a step between them rightly fails. So only orders go on through the step.
		f.midSale()()
		clock.await("the shop has looked at the clock", "EXISTS (SELECT 1 FROM clock WHERE ABS(TIMESTAMPDIFF(MINUTE, seen_at, NOW())) < 30)")
		stop := f.startClients(f.roundRobin, slices.Repeat([]role{{shopper.act, 50 * time.Millisecond}}, scale(4, 12)))
		var held *entry
		if offset < was {
			held = f.hold(600)
		}
		clock.set(offset)
		start := time.Now()
		f.sell(hot, f.nodes...)
		selling = append(selling, time.Since(start))

		brief := f.hold(1)
		start = time.Now()
		clock.await("a hold of a second has ended", "(SELECT status FROM orders WHERE id = ?) = 'expired'", brief.id())
		jobs = append(jobs, time.Since(start))
		stop()
		if held != nil {
			clock.await("no time is left in the future", nothingStretched)
			corrections = append(corrections, time.Since(start))
			if o := f.nodes[0].GetOrder(held.id()); o.Status != "pending" {
				t.Errorf("a hold of ten minutes is %s just after the clock was set back", o.Status)
			}
		}
		was = offset
	}
	within(t, othersBound, "all sell after the database's clock steps", selling...)
	within(t, othersBound+time.Second, "a hold of 1 s that is placed then ends", jobs...)
	within(t, 15*time.Second, "holds, codes, flows and messages are corrected after a step back", corrections...)
	f.midSale()()
	f.verify()
}

func (f *fleet) hold(seconds int64) *entry {
	order := shoptest.Cart("patient", hot)
	order.HoldSeconds = &seconds
	return f.place("", order, f.roundRobin(0))
}
