package lock

import (
	"context"
	"errors"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/test/testdb"
)

// endLease has a's renewals wait, ends its lease by the database's clock, and
// returns the function that lets the renewals through.
func endLease(t *testing.T, a, b *node) (resume func()) {
	t.Helper()
	a.freeze()
	b.age(t, "shop:n", time.Hour)
	return a.thaw
}

func TestFormerHolderCannotRelease(t *testing.T) {
	conform(t, func(t *testing.T, a, b *node, opts Options) {
		former := a.hold(t, "n", opts)
		resume := endLease(t, a, b)
		next := b.hold(t, "n", opts)
		resume()
		is(t, former.finish(), ErrLost)
		is(t, a.Do(t.Context(), "n", opts, nothing), ErrHeld)
		must(t, next.finish())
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
				finishNext = b.hold(t, "n", Options{Kind: opts.Kind, TTL: time.Minute}).finish
			}
			resume()
			<-former.ctx.Done()
			is(t, context.Cause(former.ctx), ErrLost)
			is(t, a.Do(context.WithoutCancel(former.ctx), "n", opts, nothing), ErrLost)
			equal(t, "live lease", b.count(t, "SELECT COUNT(*) FROM lease WHERE expires_at > NOW(6)") == 1, taken)
			is(t, former.finish(), ErrLost)
			must(t, finishNext())
		}
	}, UniqueIndex, CAS)
}

func TestHolderIsCancelledBeforeAnotherEnters(t *testing.T) {
	for name, fault := range map[string]func(*node){"silence": (*node).freeze, "cut": (*node).cut} {
		t.Run(name, func(t *testing.T) {
			conform(t, func(t *testing.T, a, b *node, opts Options) {
				short := Options{Kind: opts.Kind, TTL: 3 * time.Second}
				former := a.hold(t, "n", short)
				b.outlastFirstLease(t, bridge)
				struck := time.Now()
				must(t, former.ctx.Err())
				fault(a)
				next := b.hold(t, "n", opts.waiting())
				equal(t, "the holder had its notice", time.Since(struck) >= short.Notice(), true)
				is(t, context.Cause(former.ctx), ErrLost)
				equal(t, "the token rose", Token(next.ctx) > Token(former.ctx), true)

				a.thaw()
				a.mend()
				is(t, former.finish(), ErrLost)
				is(t, a.Do(t.Context(), "n", opts, nothing), ErrHeld)
				must(t, next.finish())
			})
		})
	}
}

func TestLeaseSurvivesAShortOutage(t *testing.T) {
	conform(t, func(t *testing.T, a, b *node, opts Options) {
		opts.TTL = 8 * time.Second
		h := a.hold(t, "n", opts)
		a.before("LeaseRenew", sync.OnceFunc(func() { a.cut(); time.AfterFunc(300*time.Millisecond, a.mend) }))
		testdb.Eventually(t, "a renewal lands", func() bool {
			return b.count(t, "SELECT TIMESTAMPDIFF(SECOND, acquired_at, expires_at) FROM lease") > 8
		})
		equal(t, "it was sent again", a.sent("LeaseRenew") > 1, true)
		must(t, errors.Join(h.ctx.Err(), h.finish()))
	}, UniqueIndex, CAS)
}

func TestTryTakesARowLockWhoseHolderDiedLongAgo(t *testing.T) {
	conform(t, func(t *testing.T, a, _ *node, opts Options) {
		testdb.Exec(t, a.db, "INSERT INTO lease VALUES ('shop:n', 'for-update', -1, 'gone', FALSE, '2001-01-01', '2001-01-01')")
		held, err := a.List(t.Context())
		must(t, err)
		equal(t, "listed", len(held), 0)
		must(t, a.Do(t.Context(), "n", opts, nothing))
	})
}

func TestNodeFrozenInTheMiddleOfAClaim(t *testing.T) {
	conform(t, func(t *testing.T, a, b *node, opts Options) {
		frozen, done := make(chan struct{}), make(chan error)
		a.before("LeaseTokenDraw", func() { a.freeze(); close(frozen) })
		go func() { done <- a.Do(t.Context(), "n", opts, func(context.Context) error { return errWork }) }()
		<-frozen
		h := b.hold(t, "n", opts.waiting())
		a.thaw()
		if err := <-done; !store.IsUnavailable(err) {
			t.Errorf("the frozen node's call ended with %v", err)
		}
		must(t, h.finish())
	})
}

func TestSlowClaimLosesTheRace(t *testing.T) {
	conform(t, func(t *testing.T, a, b *node, opts Options) {
		for range 2 { // without a row, and with an ended one
			looked, taken, done := make(chan struct{}, 1), make(chan struct{}), make(chan error)
			for _, query := range []string{"LeaseInsert", "LeaseSwap", "LeaseDeleteEnded"} {
				a.before(query, func() {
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
			must(t, h.finish())
			must(t, b.Do(t.Context(), "n", Options{Kind: CAS}, nothing))
		}
	})
}

func TestDatabaseErrorIsNotHeld(t *testing.T) {
	conform(t, func(t *testing.T, a, b *node, opts Options) {
		a.cut()
		for _, opts := range []Options{opts, opts.waiting()} {
			if err := a.Do(t.Context(), "n", opts, nothing); errors.Is(err, ErrHeld) || !store.IsUnavailable(err) {
				t.Errorf("an outage gave %v", err)
			}
		}

		// A backup's table lock gives the same error number as a row that is held.
		backup, err := b.db.Begin(t.Context())
		must(t, err)
		defer backup.Rollback()
		_, err = backup.Conn().ExecContext(t.Context(), "LOCK TABLES lease READ")
		must(t, err)
		err = busy(t.Context(), backup, func(ctx context.Context) error { return b.Do(ctx, "n", opts, nothing) })
		if errors.Is(err, ErrHeld) || !store.IsLockTimeout(err) {
			t.Errorf("a locked table gave %v", err)
		}
		_, err = backup.Conn().ExecContext(t.Context(), "UNLOCK TABLES")
		must(t, err)
	})
}

func withParameters(dsn, parameters string) string {
	if strings.Contains(dsn, "?") {
		return dsn + "&" + parameters
	}
	return dsn + "?" + parameters
}

// oddNodes gives nodes whose DSNs disagree on the time zone, and count rows found as rows changed.
func oddNodes(t *testing.T) []*node {
	dsn := testdb.DSN(t)
	var nodes []*node
	for zone, offset := range map[string]string{"Asia/Tokyo": "'+09:00'", "America/Lima": "'-05:00'", "UTC": "'+13:00'"} {
		parameters := url.Values{"clientFoundRows": {"true"}, "loc": {zone}, "time_zone": {offset}}
		nodes = append(nodes, start(t, withParameters(dsn, parameters.Encode())))
	}
	return nodes
}

// The database's clock is set three minutes away from the nodes', in either direction.
func TestOnlyTheDatabasesClockCounts(t *testing.T) {
	t.Parallel()
	for _, kind := range Kinds() {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			nodes := oddNodes(t)
			opts := Options{Kind: kind, AtLeast: time.Minute}
			for _, skew := range []time.Duration{-3 * time.Minute, 3 * time.Minute} {
				name, now := skew.String(), time.Now().Add(skew)
				setClock := func(to time.Time) {
					for _, n := range nodes {
						n.clock.Store(to.Unix())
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
					is(t, former.finish(), ErrLost)
				}
			}
		})
	}
}
