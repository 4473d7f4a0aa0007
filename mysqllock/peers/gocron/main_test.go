package main

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/shop/shop/internal/test/testdb"
)

func TestMain(m *testing.M) { testdb.Main(m) }

func TestThreeSchedulersRunEachTickOnce(t *testing.T) {
	dsn := testdb.Blank(t)
	db := testdb.Open(t, dsn)
	ctx, stop := context.WithCancel(t.Context())
	var schedulers sync.WaitGroup
	defer schedulers.Wait()
	defer stop()
	starts := make(chan time.Time, 100)
	for range 3 {
		schedulers.Go(func() {
			err := schedule(ctx, dsn, func() { starts <- testdb.Value[time.Time](t, db, "SELECT acquired_at FROM mysqllock_lease") })
			if err != nil {
				t.Error(err)
			}
		})
	}
	testdb.Eventually(t, "three runs", func() bool { return len(starts) >= 3 })
	last := <-starts
	for range 2 {
		next := <-starts
		if gap := next.Sub(last); gap < 1500*time.Millisecond {
			t.Errorf("a run started %v after the one before", gap)
		}
		last = next
	}
}
