package batch

import (
	"context"
	"errors"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func awaitWaiting[T any](q *Queue[T], count int) {
	for q.Waiting() != count {
		runtime.Gosched()
	}
}

func TestBatchesAreWhatArrivedMeanwhileWithinLimits(t *testing.T) {
	var batches [][]int
	started, proceed := make(chan struct{}), make(chan struct{})
	q := New(Limits{Items: 3, Weight: 10, Waiting: 7}, func(weights []int) {
		if batches = append(batches, weights); len(batches) == 1 {
			close(started)
			<-proceed
		}
	})
	var callers sync.WaitGroup
	do := func(weight int) {
		callers.Go(func() {
			if err := q.Do(t.Context(), weight, weight); err != nil {
				t.Error(err)
			}
		})
	}
	do(9)
	<-started
	for i, weight := range []int{1, 2, 3, 4, 6, 50, 1} {
		do(weight)
		awaitWaiting(q, i+1)
	}
	if err := q.Do(t.Context(), 1, 1); !errors.Is(err, ErrFull) {
		t.Errorf("a full queue answered %v", err)
	}
	close(proceed)
	callers.Wait()
	if want := [][]int{{9}, {1, 2, 3}, {4, 6}, {50}, {1}}; !reflect.DeepEqual(batches, want) {
		t.Errorf("batches were %v, want %v", batches, want)
	}
}

func TestOnlyACrowdBehindAnotherNodePauses(t *testing.T) {
	q := New[int](Limits{Items: 100}, nil)
	pauseAfter := func(size int, blocked time.Duration) time.Duration {
		q.Blocked(blocked)
		return q.pauseAfter(size)
	}
	got := []time.Duration{pauseAfter(minPacedBatch, 0), pauseAfter(1, time.Second), pauseAfter(minPacedBatch, time.Second)}
	got = append(got, pauseAfter(minPacedBatch, 0))
	for range 6 {
		pauseAfter(minPacedBatch, 0)
	}
	got = append(got, pauseAfter(minPacedBatch, 0))
	if want := []time.Duration{0, 0, maxPause, maxPause * 3 / 4, 0}; !slices.Equal(got, want) {
		t.Errorf("paused for %v, want %v", got, want)
	}
}

func TestAPanicReachesItsCallersAndSparesTheQueue(t *testing.T) {
	q := New(Limits{Items: 1, Weight: 1, Waiting: 1}, func(items []string) {
		if items[0] == "bad" {
			panic("boom")
		}
	})
	if err := q.Do(t.Context(), "bad", 1); err == nil || !strings.Contains(err.Error(), "boom") {
		t.Errorf("got %v", err)
	}
	if err := q.Do(t.Context(), "good", 1); err != nil {
		t.Error(err)
	}
}

func TestLoaderSharesReadsButNeverAnOlderOne(t *testing.T) {
	var reads atomic.Int64
	started, proceed := make(chan struct{}), make(chan struct{})
	loader := NewLoader(func(_ context.Context, keys []string) (map[string]int64, error) {
		read := reads.Add(1)
		if read == 1 {
			close(started)
			<-proceed
		} else if len(keys) != 2 {
			t.Errorf("read %q, want each key once", keys)
		}
		return map[string]int64{"a": read}, nil
	})
	var readers sync.WaitGroup
	expect := func(key string, want int64) {
		readers.Go(func() {
			if got, found, err := loader.Load(t.Context(), key); got != want || found != (want > 0) || err != nil {
				t.Errorf("%s: got %d, %t, %v; want %d", key, got, found, err, want)
			}
		})
	}
	expect("a", 1)
	<-started
	for range 20 {
		expect("a", 2)
	}
	expect("missing", 0)
	awaitWaiting(loader.queue, 21)
	close(proceed)
	readers.Wait()
}

func TestLoaderReadsNothingForACallerWhoLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var read []string
		proceed := make(chan struct{})
		loader := NewLoader(func(_ context.Context, keys []string) (map[string]bool, error) {
			<-proceed
			read = append(read, keys...)
			return nil, nil
		})
		load := func(ctx context.Context, key string, want error) {
			go func() {
				if _, _, err := loader.Load(ctx, key); !errors.Is(err, want) {
					t.Errorf("%s got %v, want %v", key, err, want)
				}
			}()
			synctest.Wait()
		}
		leaving, leave := context.WithCancel(t.Context())
		load(t.Context(), "first", nil)
		load(leaving, "left", context.Canceled)
		load(t.Context(), "stayed", nil)
		leave()
		synctest.Wait()
		close(proceed)
		if synctest.Wait(); !slices.Equal(read, []string{"first", "stayed"}) {
			t.Errorf("read %q", read)
		}
	})
}

func TestWithBatchingOffSoManyRunAtOnceAndTheRestWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var running atomic.Int64
		proceed := make(chan struct{})
		q := New(Limits{Items: 1, Weight: 1, Waiting: 10, Unbatched: 3}, func(items []int) {
			running.Add(int64(len(items)))
			<-proceed
		})
		for i := range 5 {
			go func() { _ = q.Do(t.Context(), i, 1) }()
		}
		if synctest.Wait(); running.Load() != 3 || q.Waiting() != 2 {
			t.Errorf("%d run and %d wait", running.Load(), q.Waiting())
		}
		close(proceed)
		if synctest.Wait(); running.Load() != 5 {
			t.Errorf("%d have run", running.Load())
		}
	})
}

func TestARestDelaysTheNextBatchAndNotTheCallersOfThisOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var q *Queue[time.Duration]
		q = New(Limits{Items: 2, Weight: 2, Waiting: 2}, func(rests []time.Duration) { q.Rest(rests[0]) })
		var answered []time.Duration
		start := time.Now()
		for _, rest := range []time.Duration{time.Second, 0, 0} {
			_ = q.Do(t.Context(), rest, 1)
			answered = append(answered, time.Since(start))
		}
		if want := []time.Duration{0, time.Second, time.Second}; !slices.Equal(answered, want) {
			t.Errorf("answered after %v, want %v", answered, want)
		}
	})
}
