package mysqllock

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shop/shop/internal/test/locktest"
	"github.com/shop/shop/internal/test/testdb"
)

// conform runs a test for each kind, with two nodes. The options try once, and
// their lease is long enough never to end by itself.
func conform(t *testing.T, test func(t *testing.T, a, b *node, opts Options), kinds ...Kind) {
	t.Parallel()
	if kinds == nil {
		kinds = allKinds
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

func (n *node) queued(key string) int {
	n.waiters.mu.Lock()
	defer n.waiters.mu.Unlock()
	if q := n.waiters.queues[key]; q != nil {
		return q.Len()
	}
	return 0
}

// age moves the times of a row into the past.
func (n *node) age(t *testing.T, key string, by time.Duration) {
	t.Helper()
	n.exec(t, `UPDATE mysqllock_lease SET acquired_at = acquired_at - INTERVAL ? SECOND, expires_at = expires_at - INTERVAL ? SECOND
		WHERE name = ?`, by.Seconds(), by.Seconds(), key)
}

func (n *node) outlastFirstLease(t *testing.T, life time.Duration) {
	t.Helper()
	testdb.Eventually(t, "the first lease would have ended", func() bool {
		return n.count(t, "SELECT MAX(acquired_at) + INTERVAL ? SECOND < UTC_TIMESTAMP(6) FROM mysqllock_lease", life.Seconds()) == 1
	})
}

func TestHolderExcludesEveryKind(t *testing.T) {
	conform(t, func(t *testing.T, a, b *node, opts Options) {
		h := a.hold(t, "n", opts)
		refused := func() {
			for _, kind := range allKinds {
				is(t, a.Do(t.Context(), "n", Options{Kind: kind}, nothing), ErrHeld)
				is(t, b.Do(t.Context(), "n", Options{Kind: kind}, nothing), ErrHeld)
				is(t, b.Do(t.Context(), "n", Options{Kind: kind, Wait: 20 * time.Millisecond}, nothing), ErrHeld)
			}
		}
		refused()
		b.outlastFirstLease(t, time.Second)
		refused()
		must(t, h.Finish())
		for _, kind := range append(allKinds, opts.Kind) {
			must(t, b.Do(t.Context(), "n", Options{Kind: kind}, nothing))
		}
	})
}

func TestNamesAreComparedExactly(t *testing.T) {
	conform(t, func(t *testing.T, a, b *node, opts Options) {
		long := strings.Repeat("n", maxName-1)
		names := []string{"job", "Job", "job ", "job\x00", "jöb", "j\xffb", "j\xfeb", `'\"?%`, long + "1", long + "2"}
		for _, name := range names {
			h := a.hold(t, name, opts)
			for _, other := range names {
				locktest.Equal(t, fmt.Sprintf("%q excludes %q", name, other), b.Do(t.Context(), other, opts, nothing) != nil, name == other)
			}
			must(t, h.Finish())
		}
	})
}

func TestScopesAreApart(t *testing.T) {
	conform(t, func(t *testing.T, a, b *node, opts Options) {
		a.hold(t, "n", opts)
		opts.Scope = strings.Repeat("s", maxScope)
		for _, name := range []string{"n", "operator:n", strings.Repeat("n", maxName)} {
			must(t, b.Do(t.Context(), name, opts, nothing))
		}
	})
}

func TestBadInputIsRefusedAtOnce(t *testing.T) {
	conform(t, func(t *testing.T, a, _ *node, opts Options) {
		for _, name := range []string{"", strings.Repeat("n", maxName+1)} {
			locktest.Equal(t, "refused", a.Do(t.Context(), name, opts.waiting(), nothing) != nil, true)
		}
		for _, bad := range []Options{{Kind: "mutex"}, {Scope: "a:b"}, {Scope: strings.Repeat("s", maxScope+1)}, {TTL: time.Millisecond}, {TTL: -1}, {TTL: Forever}, {Wait: -1}, {AtLeast: -1}} {
			locktest.Equal(t, fmt.Sprint(bad), a.Do(t.Context(), "n", bad, nothing) != nil, true)
		}
		locktest.Equal(t, "statements", a.Sent("LeaseGet")+a.Sent("LeaseClaim"), 0)
	})
}

func TestFailureAndPanicRelease(t *testing.T) {
	conform(t, func(t *testing.T, a, b *node, opts Options) {
		locktest.Equal(t, "error", a.Do(t.Context(), "n", opts, func(context.Context) error { return errWork }), errWork)
		locktest.Equal(t, "panic", locktest.Recovered(func() {
			_ = a.Do(t.Context(), "n", opts.waiting(), func(context.Context) error { panic("boom") })
		}), "boom")
		must(t, b.Do(t.Context(), "n", opts, nothing))
		locktest.Equal(t, "waiters", a.queued("operator:n"), 0)
	})
}

func TestCancelledHolderKeepsTheLockUntilItReturns(t *testing.T) {
	conform(t, func(t *testing.T, a, b *node, opts Options) {
		ctx, cancel := context.WithCancel(t.Context())
		h := locktest.Hold(t, func(inside func(context.Context) error) error { return a.Do(ctx, "n", opts, inside) })
		cancel()
		<-h.Ctx.Done()
		b.outlastFirstLease(t, time.Second)
		is(t, b.Do(t.Context(), "n", opts, nothing), ErrHeld)
		must(t, h.Finish())
		must(t, b.Do(t.Context(), "n", opts, nothing))
	})
}

func TestWaitersQueueInTheProcess(t *testing.T) {
	conform(t, func(t *testing.T, a, b *node, opts Options) {
		h := a.hold(t, "n", opts.waiting())
		looks := a.Sent("LeaseGet")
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
			testdb.Eventually(t, "it waits", func() bool { return a.queued("operator:n") == i+2 })
		}
		locktest.Equal(t, "looks at the database", a.Sent("LeaseGet"), looks)
		quit()
		testdb.Eventually(t, "one has left", func() bool { return a.queued("operator:n") == 6 })
		must(t, h.Finish())
		group.Wait()
		locktest.Equal(t, "order", fmt.Sprint(order), "[0 1 3 4 5]")
		must(t, b.Do(t.Context(), "n", opts, nothing))
	})
}

func TestBusyProcessLetsAnotherIn(t *testing.T) {
	conform(t, func(t *testing.T, a, b *node, opts Options) {
		b.Before("LeaseClaim", func() { time.Sleep(30 * time.Millisecond) })
		b.Before("LeaseSwap", func() { time.Sleep(30 * time.Millisecond) })
		var stop atomic.Bool
		var group sync.WaitGroup
		for range 4 {
			group.Go(func() {
				for !stop.Load() {
					check(t, a.Do(t.Context(), "n", opts.waiting(), func(ctx context.Context) error { sleep(ctx, 50*time.Millisecond); return nil }))
				}
			})
		}
		testdb.Eventually(t, "a is at work", func() bool { return a.queued("operator:n") == 4 && a.Sent("LeaseGet") > 0 })
		check(t, b.Do(t.Context(), "n", opts.waiting(), nothing))
		stop.Store(true)
		group.Wait()
	})
}

func TestReentry(t *testing.T) {
	conform(t, func(t *testing.T, a, b *node, opts Options) {
		outer := a.hold(t, "n", opts)
		must(t, a.Do(outer.Ctx, "other", opts, func(ctx context.Context) error {
			locktest.Equal(t, "the inner lock has its own token", Token(ctx) > Token(outer.Ctx), true)
			return a.Do(ctx, "n", opts, func(ctx context.Context) error {
				locktest.Equal(t, "token", Token(ctx), Token(outer.Ctx))
				return nil
			})
		}))
		is(t, b.Do(t.Context(), "n", opts, nothing), ErrHeld)
		must(t, outer.Finish())
		b.hold(t, "n", opts)
		is(t, a.Do(context.WithoutCancel(outer.Ctx), "n", opts, nothing), ErrHeld)
		locktest.Equal(t, "token outside a lock", Token(t.Context()), 0)
	})
}

// As when fn starts a goroutine that enters again, and returns before it.
func TestReentrantCallKeepsTheNameAfterTheFirstHasEnded(t *testing.T) {
	conform(t, func(t *testing.T, a, b *node, opts Options) {
		outer := a.hold(t, "n", opts)
		inner, err := a.Lock(context.WithoutCancel(outer.Ctx), "n", opts)
		must(t, err)
		must(t, outer.Finish())
		is(t, b.Do(t.Context(), "n", opts, nothing), ErrHeld)
		must(t, a.Do(inner.Context(), "n", opts, nothing))
		locktest.Equal(t, "time is left", TimeLeft(inner.Context()) > 0, true)
		must(t, errors.Join(inner.Context().Err(), inner.Unlock(), inner.Unlock()))
		must(t, b.Do(t.Context(), "n", opts, nothing))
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
			b.age(t, "operator:n", 31*time.Minute)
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
					locktest.Equal(t, "the token rose", Token(ctx) > last, true)
					last = Token(ctx)
					return nil
				}))
			}
			n.age(t, "operator:n", time.Hour)
			must(t, n.Sweep(t.Context()))
			locktest.Equal(t, "leases", n.count(t, "SELECT COUNT(*) FROM mysqllock_lease"), 0)
			locktest.Equal(t, "floors", n.count(t, "SELECT COUNT(*) FROM mysqllock_floor"), 1)
		}
	})
}

func TestRenewalOutlastsTheTTL(t *testing.T) {
	conform(t, func(t *testing.T, a, b *node, opts Options) {
		opts.TTL = 3 * time.Second
		h := a.hold(t, "n", opts)
		b.outlastFirstLease(t, opts.TTL)
		if left := TimeLeft(h.Ctx); left < opts.Notice() || left > opts.TTL {
			t.Errorf("%v is left", left)
		}
		is(t, b.Do(t.Context(), "n", opts, nothing), ErrHeld)
		must(t, errors.Join(h.Ctx.Err(), h.Finish()))
		locktest.Equal(t, "time left afterwards", TimeLeft(h.Ctx), 0)
	})
}

func TestList(t *testing.T) {
	conform(t, func(t *testing.T, a, b *node, opts Options) {
		must(t, a.Do(t.Context(), "free", opts, nothing))
		must(t, a.Do(t.Context(), "kept", Options{Kind: opts.Kind, Scope: "cron", AtLeast: time.Hour}, nothing))
		h := a.hold(t, "a:b", opts)
		b.outlastFirstLease(t, time.Second)
		held, err := b.List(t.Context())
		must(t, err)
		if len(held) != 2 {
			t.Fatalf("listed %v", held)
		}
		kept, live := held[0], held[1]
		locktest.Equal(t, "kept", kept, Info{"cron", "kept", opts.Kind, kept.Token, a.holder, kept.Since, kept.Since.Add(time.Hour), true})
		locktest.Equal(t, "live", live, Info{"operator", "a:b", opts.Kind, Token(h.Ctx), a.holder, live.Since, live.Until, false})
		locktest.Equal(t, "without an end", live.Until.IsZero(), opts.Kind == ForUpdate)
	})
}
