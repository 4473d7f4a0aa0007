package job

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/shop/shop/internal/lock"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/test/locktest"
	"github.com/shop/shop/internal/test/testdb"
	"github.com/shop/shop/mysqllock"
)

func TestMain(m *testing.M) { testdb.Main(m) }

// startNode runs jobs as one more node until stop is called or the test ends.
func startNode(t *testing.T, dsn string, jobs ...Job) (db *store.DB, stop func()) {
	t.Helper()
	db = testdb.Open(t, dsn)
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { Run(ctx, lock.New(db).Named, jobs...) })
	stop = func() { cancel(); running.Wait() }
	t.Cleanup(stop)
	return db, stop
}

func TestOneRunPerTickOnThreeNodes(t *testing.T) {
	dsn := testdb.DSN(t)
	observer := testdb.Open(t, dsn)
	const every = 200 * time.Millisecond
	var mu sync.Mutex
	starts := map[int64]time.Time{}
	var order []int64
	quick := Job{Name: "quick", Every: every, Run: func(ctx context.Context) error {
		var start time.Time
		if err := observer.Conn().QueryRowContext(ctx, "SELECT acquired_at FROM mysqllock_lease WHERE name = 'shop:job:quick' AND token = ?", mysqllock.Token(ctx)).Scan(&start); err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		starts[mysqllock.Token(ctx)], order = start, append(order, mysqllock.Token(ctx))
		return nil
	}}
	var hourlyRuns atomic.Int64
	hourly := Job{Name: "hourly", Every: time.Hour, Run: func(context.Context) error { hourlyRuns.Add(1); return nil }}
	for node := range 3 { // each starts at another point of the interval
		startNode(t, dsn, quick, hourly)
		testdb.Eventually(t, "the job has run again", func() bool {
			mu.Lock()
			defer mu.Unlock()
			return len(order) >= 3*(node+1) && hourlyRuns.Load() > 0
		})
		time.Sleep(every / 3)
	}

	mu.Lock()
	defer mu.Unlock()
	for i := 1; i < len(order); i++ {
		if gap := starts[order[i]].Sub(starts[order[i-1]]); gap < every {
			t.Errorf("run %d started %v after the one before", i, gap)
		}
	}
	if runs := hourlyRuns.Load(); runs != 1 {
		t.Errorf("the hourly job ran %d times", runs)
	}
}

func TestInterruptedRunIsTakenOver(t *testing.T) {
	for _, end := range []string{"death", "shutdown"} {
		t.Run(end, func(t *testing.T) {
			dsn := testdb.DSN(t)
			first := make(chan context.Context, 1)
			db, stop := startNode(t, dsn, Job{Name: "j", Every: time.Hour, Run: func(ctx context.Context) error {
				first <- ctx
				<-ctx.Done()
				return ctx.Err()
			}})
			interrupted := <-first
			var replaced atomic.Bool
			startNode(t, dsn, Job{Name: "j", Every: time.Hour, Run: func(context.Context) error {
				if interrupted.Err() == nil {
					t.Error("two runs overlap")
				}
				replaced.Store(true)
				return nil
			}})
			if end == "shutdown" {
				stop()
			} else if err := db.Close(); err != nil {
				t.Fatal(err)
			}
			testdb.Eventually(t, "the other node runs the job", replaced.Load)
		})
	}
}

func TestJobThatFailsOrPanicsGoesOnAndStopsCleanly(t *testing.T) {
	dsn := testdb.DSN(t)
	before := goleak.IgnoreCurrent()
	var runs atomic.Int64
	db, stop := startNode(t, dsn, Job{Name: "j", Every: 10 * time.Millisecond, Run: func(context.Context) error {
		if runs.Add(1) == 2 {
			panic("no luck at all")
		}
		return errors.New("no luck")
	}})
	testdb.Eventually(t, "it has run three times", func() bool { return runs.Load() >= 3 })
	stop()
	if err := db.Close(); err != nil {
		t.Fatal(err)
	}
	testdb.Eventually(t, "its goroutines have ended", func() bool { return goleak.Find(before) == nil })
}

func TestJobsGoOnAfterTheClockStepsForwardAndBack(t *testing.T) {
	dsn, link := testdb.DSN(t), locktest.NewLink()
	var runs atomic.Int64
	start := func() (stop func()) {
		locker := lock.New(testdb.Open(t, dsn, link.Wrap)).Named
		ctx, cancel := context.WithCancel(t.Context())
		var running sync.WaitGroup
		running.Go(func() {
			Run(ctx, locker, Job{Name: "j", Every: 50 * time.Millisecond, Run: func(context.Context) error { runs.Add(1); return nil }})
		})
		stop = func() { cancel(); running.Wait() }
		t.Cleanup(stop)
		return stop
	}
	goesOn := func(skew time.Duration) {
		link.Skew.Store(int64(skew))
		goal := runs.Load() + 3
		testdb.Eventually(t, "the job goes on with the clock at "+skew.String(), func() bool { return runs.Load() >= goal })
	}
	stop := start()
	goesOn(time.Hour)
	goesOn(time.Nanosecond)
	goesOn(time.Hour)
	stop()
	link.Skew.Store(1)
	start()
	goesOn(time.Nanosecond)
}

func TestFailuresDoNotFloodTheLog(t *testing.T) {
	var log bytes.Buffer
	r := reporter{log: slog.New(slog.NewTextHandler(&log, nil))}
	start := time.Now()
	for second := range 150 {
		now := start.Add(time.Duration(second) * time.Second)
		r.outcome(now, errors.New("no luck"))
		r.outcome(now, nil)
	}
	for words, want := range map[string]int{"job failed": 3, "job works again": 3, "failures=60": 2} {
		if got := strings.Count(log.String(), words); got != want {
			t.Errorf("%q is in the log %d times, want %d:\n%s", words, got, want, &log)
		}
	}
}
