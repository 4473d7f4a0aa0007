package lock

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/test/testdb"
	"github.com/shop/shop/internal/wait"
)

// conform runs a test for each kind, with two nodes. The options try once, and
// their lease is long enough never to end by itself.
func conform(t *testing.T, test func(t *testing.T, a, b *node, opts Options), kinds ...Kind) {
	t.Parallel()
	if kinds == nil {
		kinds = Kinds()
	}
	for _, kind := range kinds {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			nodes := cluster(t, 2)
			test(t, nodes[0], nodes[1], Options{Kind: kind, TTL: time.Minute})
		})
	}
}

func (o Options) waiting() Options {
	o.Wait = time.Minute
	return o
}

func (n *node) waiters(key string) int {
	n.named.mu.Lock()
	defer n.named.mu.Unlock()
	if l := n.named.lines[key]; l != nil {
		return len(l.tickets)
	}
	return 0
}

// age moves the times of the rows that are not locked into the past.
func (n *node) age(t *testing.T, key string, by time.Duration) {
	t.Helper()
	testdb.Exec(t, n.db, `UPDATE lease SET acquired_at = acquired_at - INTERVAL ? SECOND, expires_at = expires_at - INTERVAL ? SECOND
		WHERE name = ?`, by.Seconds(), by.Seconds(), key)
}

func (n *node) outlastFirstLease(t *testing.T, life time.Duration) {
	t.Helper()
	testdb.Eventually(t, "the first lease would have ended", func() bool {
		return testdb.Value[bool](t, n.db, "SELECT MAX(acquired_at) + INTERVAL ? SECOND < NOW(6) FROM lease", life.Seconds())
	})
}

func TestHolderExcludesEveryKind(t *testing.T) {
	conform(t, func(t *testing.T, a, b *node, opts Options) {
		h := a.hold(t, "n", opts)
		refused := func() {
			for _, kind := range Kinds() {
				is(t, a.Do(t.Context(), "n", Options{Kind: kind}, nothing), ErrHeld)
				is(t, b.Do(t.Context(), "n", Options{Kind: kind}, nothing), ErrHeld)
				is(t, b.Do(t.Context(), "n", Options{Kind: kind, Wait: 20 * time.Millisecond}, nothing), ErrHeld)
			}
		}
		refused()
		b.outlastFirstLease(t, bridge)
		refused()
		must(t, h.finish())
		for _, kind := range append(Kinds(), opts.Kind) {
			must(t, b.Do(t.Context(), "n", Options{Kind: kind}, nothing))
		}
	})
}

func TestNamesAreComparedExactly(t *testing.T) {
	conform(t, func(t *testing.T, a, b *node, opts Options) {
		long := strings.Repeat("n", MaxName-1)
		names := []string{"job", "Job", "job ", "job\x00", "jöb", "j\xffb", "j\xfeb", `'\"?%`, long + "1", long + "2"}
		for _, name := range names {
			h := a.hold(t, name, opts)
			for _, other := range names {
				equal(t, fmt.Sprintf("%q excludes %q", name, other), b.Do(t.Context(), other, opts, nothing) != nil, name == other)
			}
			must(t, h.finish())
		}
	})
}

func TestScopesAreApart(t *testing.T) {
	conform(t, func(t *testing.T, a, b *node, opts Options) {
		a.hold(t, "n", opts)
		opts.Scope = Operator
		for _, name := range []string{"n", "shop:n", strings.Repeat("n", MaxName)} {
			must(t, b.Do(t.Context(), name, opts, nothing))
		}
	})
}

func TestBadInputIsRefusedAtOnce(t *testing.T) {
	conform(t, func(t *testing.T, a, _ *node, opts Options) {
		for _, name := range []string{"", strings.Repeat("n", MaxName+1)} {
			equal(t, "code", fault.CodeOf(a.Do(t.Context(), name, opts.waiting(), nothing)), fault.InvalidRequest)
		}
		for _, bad := range []Options{{Kind: "mutex"}, {Scope: "x"}, {TTL: time.Millisecond}, {TTL: -1}, {TTL: Forever}, {Wait: -1}, {AtLeast: -1}} {
			equal(t, fmt.Sprint(bad), fault.CodeOf(a.Do(t.Context(), "n", bad, nothing)), fault.InvalidRequest)
		}
		equal(t, "statements", a.sent("LeaseGet"), 0)
	})
}

func TestFailureAndPanicRelease(t *testing.T) {
	conform(t, func(t *testing.T, a, b *node, opts Options) {
		equal(t, "error", a.Do(t.Context(), "n", opts, func(context.Context) error { return errWork }), errWork)
		equal(t, "panic", recovered(func() {
			_ = a.Do(t.Context(), "n", opts.waiting(), func(context.Context) error { panic("boom") })
		}), "boom")
		must(t, b.Do(t.Context(), "n", opts, nothing))
		equal(t, "waiters", a.waiters("shop:n"), 0)
	})
}

func TestCancelledHolderKeepsTheLockUntilItReturns(t *testing.T) {
	conform(t, func(t *testing.T, a, b *node, opts Options) {
		ctx, cancel := context.WithCancel(t.Context())
		h := hold(t, func(inside func(context.Context) error) error { return a.Do(ctx, "n", opts, inside) })
		cancel()
		<-h.ctx.Done()
		b.outlastFirstLease(t, bridge)
		is(t, b.Do(t.Context(), "n", opts, nothing), ErrHeld)
		must(t, h.finish())
		must(t, b.Do(t.Context(), "n", opts, nothing))
	})
}

func TestWaitersQueueInTheProcess(t *testing.T) {
	conform(t, func(t *testing.T, a, b *node, opts Options) {
		h := a.hold(t, "n", opts.waiting())
		var order []int
		var group sync.WaitGroup
		quitter, quit := context.WithCancel(t.Context())
		for i := range 6 {
			group.Go(func() {
				if i == 2 {
					is(t, a.Do(quitter, "n", opts.waiting(), nothing), context.Canceled)
					return
				}
				check(t, a.Do(t.Context(), "n", opts.waiting(), func(context.Context) error { order = append(order, i); return nil }))
			})
			testdb.Eventually(t, "it waits", func() bool { return a.waiters("shop:n") == i+2 })
		}
		equal(t, "looks at the database", a.sent("LeaseGet"), 1)
		quit()
		testdb.Eventually(t, "one has left", func() bool { return a.waiters("shop:n") == 6 })
		must(t, h.finish())
		group.Wait()
		equal(t, "order", fmt.Sprint(order), "[0 1 3 4 5]")
		must(t, b.Do(t.Context(), "n", opts, nothing))
	})
}

func TestBusyProcessLetsAnotherIn(t *testing.T) {
	conform(t, func(t *testing.T, a, b *node, opts Options) {
		b.before("LeaseInsert", func() { time.Sleep(30 * time.Millisecond) })
		b.before("LeaseSwap", func() { time.Sleep(30 * time.Millisecond) })
		var stop atomic.Bool
		var group sync.WaitGroup
		for range 4 {
			group.Go(func() {
				for !stop.Load() {
					check(t, a.Do(t.Context(), "n", opts.waiting(), func(ctx context.Context) error { wait.Sleep(ctx, 50*time.Millisecond); return nil }))
				}
			})
		}
		testdb.Eventually(t, "a is at work", func() bool { return a.sent("LeaseGrant") > 1 })
		check(t, b.Do(t.Context(), "n", opts.waiting(), nothing))
		stop.Store(true)
		group.Wait()
	})
}

func TestReentry(t *testing.T) {
	conform(t, func(t *testing.T, a, b *node, opts Options) {
		outer := a.hold(t, "n", opts)
		must(t, a.Do(outer.ctx, "other", opts, func(ctx context.Context) error {
			equal(t, "the inner lock has its own token", Token(ctx) > Token(outer.ctx), true)
			return a.Do(ctx, "n", opts, func(ctx context.Context) error {
				equal(t, "token", Token(ctx), Token(outer.ctx))
				return nil
			})
		}))
		is(t, b.Do(t.Context(), "n", opts, nothing), ErrHeld)
		must(t, outer.finish())
		b.hold(t, "n", opts)
		is(t, a.Do(context.WithoutCancel(outer.ctx), "n", opts, nothing), ErrHeld)
		equal(t, "token outside a lock", Token(t.Context()), 0)
	})
}

func TestMinimumHold(t *testing.T) {
	conform(t, func(t *testing.T, a, b *node, opts Options) {
		opts.AtLeast = time.Hour
		is(t, a.Do(t.Context(), "n", opts, func(context.Context) error { return errWork }), errWork)
		for range 2 {
			must(t, b.Sweep(t.Context()))
			is(t, a.Do(t.Context(), "n", opts, nothing), ErrHeld)
			is(t, b.Do(t.Context(), "n", opts, nothing), ErrHeld)
			b.age(t, "shop:n", 31*time.Minute)
		}
		ctx, interrupt := context.WithCancel(t.Context())
		is(t, b.Do(ctx, "n", opts, func(ctx context.Context) error { interrupt(); return ctx.Err() }), context.Canceled)
		must(t, a.Do(t.Context(), "n", opts, nothing))
	})
}

func TestTokensRiseAcrossSweeps(t *testing.T) {
	conform(t, func(t *testing.T, a, b *node, opts Options) {
		var last int64
		for _, n := range []*node{a, b, a} {
			for range 2 {
				must(t, n.Do(t.Context(), "n", opts, func(ctx context.Context) error {
					equal(t, "the token rose", Token(ctx) > last, true)
					last = Token(ctx)
					return nil
				}))
			}
			n.age(t, "shop:n", time.Hour)
			must(t, n.Sweep(t.Context()))
			equal(t, "leases", n.count(t, "SELECT COUNT(*) FROM lease"), 0)
			equal(t, "tokens", n.count(t, "SELECT COUNT(*) FROM lease_token"), 1)
		}
	})
}

func TestHoldersWorkAmongMoreCallersThanConnections(t *testing.T) {
	conform(t, func(t *testing.T, a, _ *node, opts Options) {
		a.rows = a.db.Fork("few rows", 4)
		a.claims = a.db.Fork("few claims", 2)
		work := a.db.Fork("work", 1)
		var group sync.WaitGroup
		for i := range 60 {
			group.Go(func() {
				check(t, a.Do(t.Context(), fmt.Sprint(i%20), opts.waiting(), func(ctx context.Context) error {
					_, err := work.ServerNow(ctx)
					return err
				}))
			})
		}
		group.Wait()
	})
}

func TestRenewalNeedsNoConnectionOfTheWork(t *testing.T) {
	conform(t, func(t *testing.T, a, b *node, opts Options) {
		opts.TTL = 3 * time.Second
		h := a.hold(t, "n", opts)
		for range a.db.PoolStats()["main"].MaxOpenConnections {
			tx, err := a.db.Begin(t.Context())
			must(t, err)
			defer tx.Rollback()
		}
		b.outlastFirstLease(t, opts.TTL)
		if left := Left(h.ctx); left < opts.Notice() || left > opts.TTL {
			t.Errorf("%v is left", left)
		}
		is(t, b.Do(t.Context(), "n", opts, nothing), ErrHeld)
		must(t, errors.Join(h.ctx.Err(), h.finish()))
	})
}

func TestList(t *testing.T) {
	conform(t, func(t *testing.T, a, b *node, opts Options) {
		must(t, a.Do(t.Context(), "free", opts, nothing))
		must(t, a.Do(t.Context(), "kept", Options{Kind: opts.Kind, Scope: Operator, AtLeast: time.Hour}, nothing))
		h := a.hold(t, "a:b", opts)
		b.outlastFirstLease(t, bridge)
		held, err := b.List(t.Context())
		must(t, err)
		if len(held) != 2 {
			t.Fatalf("listed %v", held)
		}
		kept, live := held[0], held[1]
		equal(t, "kept", kept, Info{Operator, "kept", opts.Kind, kept.Token, a.holder, kept.Since, kept.Since.Add(time.Hour), true})
		equal(t, "live", live, Info{Shop, "a:b", opts.Kind, Token(h.ctx), a.holder, live.Since, live.Until, false})
		equal(t, "without an end", live.Until.IsZero(), opts.Kind == ForUpdate)
	})
}
