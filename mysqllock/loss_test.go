package mysqllock

import (
	"context"
	"errors"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/shop/shop/internal/test/locktest"
	"github.com/shop/shop/internal/test/testdb"
)

// endLease has a's renewals wait, ends its lease by the database's clock, and
// returns the function that lets the renewals through.
func endLease(t *testing.T, a, b *node) (resume func()) {
	t.Helper()
	a.Freeze()
	b.age(t, "operator:n", time.Hour)
	return a.Thaw
}

func TestFormerHolderCannotRelease(t *testing.T) {
	conform(t, func(t *testing.T, a, b *node, opts Options) {
		former := a.hold(t, "n", opts)
		resume := endLease(t, a, b)
		next := b.hold(t, "n", opts)
		resume()
		is(t, former.Finish(), ErrLost)
		is(t, a.Do(t.Context(), "n", opts, nothing), ErrHeld)
		must(t, next.Finish())
	}, UniqueIndex, CAS)
}

func TestEndedLeaseIsNotRenewed(t *testing.T) {
	conform(t, func(t *testing.T, a, b *node, opts Options) {
		opts.TTL = 5 * time.Second
		for _, taken := range []bool{false, true} {
			former := a.hold(t, "n", opts)
			resume := endLease(t, a, b)
			finishNext := func() error { return nil }
			if taken {
				finishNext = b.hold(t, "n", Options{Kind: opts.Kind, TTL: time.Minute}).Finish
			}
			resume()
			<-former.Ctx.Done()
			is(t, context.Cause(former.Ctx), ErrLost)
			is(t, a.Do(context.WithoutCancel(former.Ctx), "n", opts, nothing), ErrLost)
			locktest.Equal(t, "live lease", b.count(t, "SELECT COUNT(*) FROM mysqllock_lease WHERE expires_at > UTC_TIMESTAMP(6)") == 1, taken)
			is(t, former.Finish(), ErrLost)
			must(t, finishNext())
		}
	}, UniqueIndex, CAS)
}

func TestHolderIsCancelledBeforeAnotherEnters(t *testing.T) {
	for name, fault := range map[string]func(*node){"silence": (*node).Freeze, "cut": (*node).Cut} {
		t.Run(name, func(t *testing.T) {
			conform(t, func(t *testing.T, a, b *node, opts Options) {
				short := Options{Kind: opts.Kind, TTL: 3 * time.Second}
				former := a.hold(t, "n", short)
				b.outlastFirstLease(t, time.Second)
				struck := time.Now()
				must(t, former.Ctx.Err())
				fault(a)
				next := b.hold(t, "n", opts.waiting())
				locktest.Equal(t, "the holder had its notice", time.Since(struck) >= short.Notice(), true)
				is(t, context.Cause(former.Ctx), ErrLost)
				locktest.Equal(t, "the token rose", Token(next.Ctx) > Token(former.Ctx), true)

				a.Thaw()
				a.Mend()
				is(t, former.Finish(), ErrLost)
				is(t, a.Do(t.Context(), "n", opts, nothing), ErrHeld)
				must(t, next.Finish())
			})
		})
	}
}

func TestLeaseSurvivesAShortOutage(t *testing.T) {
	conform(t, func(t *testing.T, a, b *node, opts Options) {
		opts.TTL = 8 * time.Second
		h := a.hold(t, "n", opts)
		a.Before("LeaseRenew", sync.OnceFunc(func() { a.Cut(); time.AfterFunc(300*time.Millisecond, a.Mend) }))
		testdb.Eventually(t, "a renewal lands", func() bool {
			return b.count(t, "SELECT TIMESTAMPDIFF(SECOND, acquired_at, expires_at) FROM mysqllock_lease") > 8
		})
		locktest.Equal(t, "it was sent again", a.Sent("LeaseRenew") > 1, true)
		must(t, errors.Join(h.Ctx.Err(), h.Finish()))
	}, UniqueIndex, CAS)
}

func TestTryTakesARowLockWhoseHolderDiedLongAgo(t *testing.T) {
	conform(t, func(t *testing.T, a, _ *node, opts Options) {
		a.exec(t, "INSERT INTO mysqllock_lease VALUES ('operator:n', 'for-update', -1, 1, 'gone', FALSE, '2001-01-01', '2001-01-01', '2101-01-01')")
		held, err := a.List(t.Context())
		must(t, err)
		locktest.Equal(t, "listed", len(held), 0)
		must(t, a.Do(t.Context(), "n", opts, nothing))
	})
}

// The claim has committed, and the node freezes before it learns so.
func TestNodeFrozenInTheMiddleOfAClaim(t *testing.T) {
	conform(t, func(t *testing.T, a, b *node, opts Options) {
		frozen, resume, done := make(chan struct{}), make(chan struct{}), make(chan error)
		freeze := sync.OnceFunc(func() { close(frozen); <-resume })
		a.Before("LeaseClaim", func() { a.Before("LeaseGet", freeze) })
		go func() {
			done <- a.Do(t.Context(), "n", Options{Kind: opts.Kind, TTL: time.Second}, func(context.Context) error { return errWork })
		}()
		<-frozen
		h := b.hold(t, "n", opts.waiting())
		close(resume)
		if err := <-done; err == nil || errors.Is(err, errWork) {
			t.Errorf("the frozen node's call ended with %v", err)
		}
		must(t, h.Finish())
	})
}

func TestSlowClaimLosesTheRace(t *testing.T) {
	conform(t, func(t *testing.T, a, b *node, opts Options) {
		for range 2 { // without a row, and with an ended one
			looked, taken, done := make(chan struct{}, 1), make(chan struct{}), make(chan error)
			for _, query := range []string{"LeaseClaim", "LeaseSwap"} {
				a.Before(query, func() {
					select {
					case looked <- struct{}{}:
					default:
					}
					<-taken
				})
			}
			go func() { done <- a.Do(t.Context(), "n", opts, nothing) }()
			<-looked
			h := b.hold(t, "n", opts)
			close(taken)
			is(t, <-done, ErrHeld)
			must(t, h.Finish())
			must(t, b.Do(t.Context(), "n", Options{Kind: CAS}, nothing))
		}
	})
}

func TestDatabaseErrorIsNotHeld(t *testing.T) {
	conform(t, func(t *testing.T, a, b *node, opts Options) {
		a.Cut()
		for _, opts := range []Options{opts, opts.waiting()} {
			if err := a.Do(t.Context(), "n", opts, nothing); err == nil || errors.Is(err, ErrHeld) {
				t.Errorf("an outage gave %v", err)
			}
		}

		// A backup's table lock gives the same error number as a row that is held.
		backup, err := b.db.Conn(t.Context())
		must(t, err)
		defer backup.Close()
		defer restore(backup, "UNLOCK TABLES")
		_, err = backup.ExecContext(t.Context(), "LOCK TABLES mysqllock_lease READ")
		must(t, err)
		if err := b.Do(t.Context(), "n", opts, nothing); err == nil || errors.Is(err, ErrHeld) {
			t.Errorf("a locked table gave %v", err)
		}
	})
}

// oddSettings disagree on all that a DSN can change.
var oddSettings = []url.Values{
	{
		"clientFoundRows": {"true"}, "parseTime": {"true"}, "loc": {"Asia/Tokyo"}, "time_zone": {"'+09:00'"}, "columnsWithAlias": {"true"},
		"autocommit": {"0"}, "completion_type": {"'CHAIN'"}, "wait_timeout": {"1234"},
	},
	{"loc": {"America/Lima"}, "time_zone": {"'-05:00'"}, "charset": {"latin1"}, "sql_mode": {"'ANSI,NO_BACKSLASH_ESCAPES,TRADITIONAL'"}, "sql_safe_updates": {"1"}},
	{"time_zone": {"'+13:00'"}, "interpolateParams": {"true"}, "multiStatements": {"true"}, "sql_mode": {"''"}},
}

// oddNodes gives a node for each of oddSettings, each at another isolation level.
func oddNodes(t *testing.T) (nodes []*node) {
	dsn := testdb.Blank(t)
	variable := "&transaction_isolation="
	if start(t, dsn, "").count(t, "SELECT VERSION() LIKE '%MariaDB%'") == 1 {
		variable = "&tx_isolation="
	}
	for i, level := range []string{"'SERIALIZABLE'", "'READ-COMMITTED'", "'READ-UNCOMMITTED'"} {
		nodes = append(nodes, start(t, dsn, oddSettings[i].Encode()+variable+url.QueryEscape(level)))
	}
	return nodes
}

// The database's clock is set three minutes away from the nodes', in either direction.
func TestOnlyTheDatabasesClockCounts(t *testing.T) {
	t.Parallel()
	for _, kind := range allKinds {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			nodes := oddNodes(t)
			opts := Options{Kind: kind, AtLeast: time.Minute}
			for _, skew := range []time.Duration{-3 * time.Minute, 3 * time.Minute} {
				name, now := skew.String(), time.Now().Add(skew)
				setClock := func(to time.Time) {
					for _, n := range nodes {
						n.Clock.Store(to.Unix())
					}
				}
				setClock(now)
				must(t, nodes[0].Do(t.Context(), name, opts, nothing))
				setClock(now.Add(59 * time.Second))
				for _, n := range nodes {
					is(t, n.Do(t.Context(), name, opts, nothing), ErrHeld)
				}
				setClock(now.Add(61 * time.Second))
				must(t, nodes[1].Do(t.Context(), name, opts, nothing))

				if kind != ForUpdate {
					former := nodes[0].hold(t, name+" lease", Options{Kind: kind, TTL: time.Hour})
					setClock(now.Add(time.Hour + 60*time.Second))
					is(t, nodes[2].Do(t.Context(), name+" lease", opts, nothing), ErrHeld)
					setClock(now.Add(time.Hour + 62*time.Second))
					must(t, nodes[2].Do(t.Context(), name+" lease", opts, nothing))
					is(t, former.Finish(), ErrLost)
				}
			}
		})
	}
}
