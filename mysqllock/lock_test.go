package mysqllock

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/shop/shop/internal/test/locktest"
	"github.com/shop/shop/internal/test/testdb"
)

func TestHandle(t *testing.T) {
	conform(t, func(t *testing.T, a, b *node, opts Options) {
		lock, err := a.Lock(t.Context(), "n", opts)
		must(t, err)
		locktest.Equal(t, "token", Token(lock.Context()), lock.Token())
		is(t, b.Do(t.Context(), "n", opts, nothing), ErrHeld)
		must(t, lock.Context().Err())
		must(t, lock.Unlock())
		is(t, lock.Context().Err(), context.Canceled)
		next := b.hold(t, "n", opts)
		must(t, lock.Unlock())
		is(t, a.Do(t.Context(), "n", opts, nothing), ErrHeld)
		locktest.Equal(t, "the token rose", Token(next.Ctx) > lock.Token(), true)
	})
}

// The database never learns of the tokens that were handed over, whether the next holder comes after a release, a crash or a sweep.
func TestTokensRisePastHandovers(t *testing.T) {
	conform(t, func(t *testing.T, a, b *node, opts Options) {
		for _, end := range []string{"release", "crash", "crash and sweep"} {
			first, err := a.Lock(t.Context(), end, opts.waiting())
			must(t, err)
			var second *Lock
			var waiter sync.WaitGroup
			waiter.Go(func() { second, err = a.Lock(t.Context(), end, opts.waiting()) })
			testdb.Eventually(t, "it waits", func() bool { return a.queued("operator:"+end) == 2 })
			a.waiters.queues["operator:"+end].runStart = time.Now().Add(time.Hour) // however slow the machine is
			must(t, first.Unlock())
			waiter.Wait()
			must(t, err)
			locktest.Equal(t, "handed over", second.lease, first.lease)
			locktest.Equal(t, "token", second.Token(), first.Token()+1)
			is(t, b.Do(t.Context(), end, opts, nothing), ErrHeld)

			if end == "release" {
				must(t, second.Unlock())
			} else {
				b.age(t, "operator:"+end, time.Hour)
			}
			if end == "crash and sweep" {
				must(t, b.Sweep(t.Context()))
			}
			must(t, New(b.db).Do(t.Context(), end, opts, func(ctx context.Context) error {
				locktest.Equal(t, "the token rose after a "+end, Token(ctx) > second.Token(), true)
				return nil
			}))
			_ = second.Unlock()
		}
	}, UniqueIndex, CAS)
}

func TestClaimReadsOnlyWhenItsTokenIsTooLow(t *testing.T) {
	t.Parallel()
	n := cluster(t, 1)[0]
	token := func() int64 {
		lock, err := n.Lock(t.Context(), "n", Options{})
		must(t, err)
		must(t, lock.Unlock())
		return lock.Token()
	}
	locktest.Equal(t, "tokens", [3]int64{token(), token(), token()}, [3]int64{1, 2, 3})
	locktest.Equal(t, "reads", n.Sent("LeaseGet"), 1)
	n.exec(t, "UPDATE mysqllock_lease SET token = 50")
	locktest.Equal(t, "after another process", token(), 51)
	n.exec(t, "INSERT INTO mysqllock_floor VALUES (1, 90)")
	locktest.Equal(t, "below the floor", token(), 91)
}

func TestLockerSweepsByItself(t *testing.T) {
	t.Parallel()
	n := cluster(t, 1)[0]
	must(t, n.Do(t.Context(), "old", Options{}, nothing))
	n.age(t, "operator:old", time.Hour)
	n.lastSweep.Store(new(time.Now().Add(-sweepInterval)))
	must(t, n.Do(t.Context(), "new", Options{}, nothing))
	testdb.Eventually(t, "the old row has gone", func() bool { return n.count(t, "SELECT COUNT(*) FROM mysqllock_lease") == 1 })
}

func TestClockThatIsSetBackNeitherLengthensNorEndsALock(t *testing.T) {
	conform(t, func(t *testing.T, a, b *node, opts Options) {
		a.Skew.Store(int64(time.Hour))
		must(t, a.Do(t.Context(), "free", opts, nothing))
		opts.AtLeast = time.Minute
		must(t, a.Do(t.Context(), "finished", opts, nothing))
		running, unseen := a.hold(t, "running", opts), a.hold(t, "unseen", opts)
		a.Skew.Store(1)

		must(t, b.Do(t.Context(), "free", Options{Kind: opts.Kind}, nothing))
		is(t, b.Do(t.Context(), "finished", opts, nothing), ErrHeld)
		is(t, b.Do(t.Context(), "running", opts, nothing), ErrHeld)
		must(t, running.Finish())
		must(t, unseen.Finish())
		locktest.Equal(t, "names held for over a minute", b.count(t, "SELECT COUNT(*) FROM mysqllock_lease WHERE expires_at > UTC_TIMESTAMP(6) + INTERVAL 1 MINUTE"), 0)
	})
}
