package mysqllock

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/shop/shop/internal/test/locktest"
	"github.com/shop/shop/internal/test/testdb"
)

func TestHoldersWorkAmongMoreCallersThanConnections(t *testing.T) {
	conform(t, func(t *testing.T, a, _ *node, opts Options) {
		a.db.SetMaxOpenConns(1)
		if opts.Kind == ForUpdate {
			is(t, a.Do(t.Context(), "n", opts.waiting(), nothing), errPoolTooSmall)
			a.db.SetMaxOpenConns(2)
			is(t, a.Do(t.Context(), "n", opts, func(ctx context.Context) error { return a.Do(ctx, "inner", opts.waiting(), nothing) }), errPoolTooSmall)
		}
		lockers := []*Locker{a.Locker, New(a.db)}
		var group sync.WaitGroup
		for i := range 60 {
			group.Go(func() { check(t, lockers[i%2].Do(t.Context(), fmt.Sprint(i%20), opts.waiting(), a.db.PingContext)) })
		}
		group.Wait()
	})
}

// The waiter needs the holder's connection, and the holder needs the name that the waiter asked for first.
func TestCallThatWaitsForAConnectionDoesNotBlockItsName(t *testing.T) {
	conform(t, func(t *testing.T, a, _ *node, opts Options) {
		a.db.SetMaxOpenConns(2)
		forever := Options{Kind: ForUpdate, Wait: Forever}
		holder := a.hold(t, "outer", forever)
		reads := a.Sent("LeaseGet")
		var waiter sync.WaitGroup
		waiter.Go(func() { check(t, a.Do(t.Context(), "inner", forever, nothing)) })
		testdb.Eventually(t, "it waits", func() bool { return a.Sent("LeaseGet") > reads })

		var want error
		if opts.Kind == ForUpdate {
			want = errPoolTooSmall
		}
		ctx, cancel := context.WithTimeout(holder.Ctx, 20*time.Second)
		defer cancel()
		is(t, a.Do(ctx, "inner", opts.waiting(), nothing), want)
		check(t, holder.Finish())
		waiter.Wait()
	})
}

func TestSessionsAreLeftAsTheyWere(t *testing.T) {
	t.Parallel()
	for _, n := range oddNodes(t) {
		n.db.SetMaxOpenConns(2)
		settings := func() (both [2]string) {
			for i := range both {
				conn, err := n.db.Conn(t.Context())
				must(t, err)
				defer conn.Close()
				must(t, conn.QueryRowContext(t.Context(), "SELECT CONCAT_WS(' ', @@autocommit, @@wait_timeout, HEX(@@time_zone), HEX(@@sql_mode), @mysqllock_wait_timeout + 0)").Scan(&both[i]))
			}
			return both
		}
		before := settings()
		for _, kind := range allKinds {
			must(t, n.Do(t.Context(), "j\xffö'\\", Options{Kind: kind}, func(ctx context.Context) error {
				held, err := n.List(ctx)
				locktest.Equal(t, "listed", len(held) == 1 && held[0].Name == "j\xffö'\\", true)
				return err
			}))
		}
		locktest.Equal(t, "settings", settings(), before)
	}
}

func TestNamesThatAreTakenTogetherShareAStatement(t *testing.T) {
	t.Parallel()
	nodes := cluster(t, 2)
	a, b := nodes[0], nodes[1]
	b.hold(t, "0", Options{Kind: ForUpdate})
	a.claims.running = true // as if a batch were under way
	locks := make([]*Lock, 64)
	var group sync.WaitGroup
	for i := range locks {
		group.Go(func() {
			var err error
			if locks[i], err = a.Lock(t.Context(), fmt.Sprint(i), Options{TTL: maxTTL}); i == 0 {
				is(t, err, ErrHeld)
			} else {
				check(t, err)
			}
		})
	}
	runWhenFull(t, &a.claims, 64)
	group.Wait()
	locktest.Equal(t, "claims", a.Sent("LeaseClaim"), 1)

	b.age(t, "operator:7", 2*maxTTL)
	a.releases.running = true
	for i := 1; i < len(locks); i++ {
		group.Go(func() { locktest.Equal(t, fmt.Sprint("lost ", i), locks[i].Unlock() != nil, i == 7) })
	}
	runWhenFull(t, &a.releases, 63)
	group.Wait()
	locktest.Equal(t, "releases", a.Sent("LeaseRelease"), 1)
}

func runWhenFull[Call any](t *testing.T, b *batcher[Call], size int) {
	t.Helper()
	testdb.Eventually(t, "the batch is full", func() bool {
		b.mu.Lock()
		defer b.mu.Unlock()
		return len(b.pending) == size
	})
	b.drain()
}

// With no rows allowed, the server would skip the read that finds a for-update holder alive.
func TestSelectLimitDoesNotMakeAHolderLookDead(t *testing.T) {
	t.Parallel()
	dsn := testdb.Blank(t)
	holder := start(t, dsn, "").hold(t, "n", Options{Kind: ForUpdate})
	is(t, start(t, dsn, "sql_select_limit=0").Do(t.Context(), "n", Options{}, nothing), ErrHeld)
	must(t, holder.Finish())
}
