// Package load sends HTTP requests from many keep-alive connections and times
// the replies. It often shares its cores with what it measures, so it does
// little: each worker owns one connection, one request and one reply.
package load

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"
)

const (
	defaultTimeout = 30 * time.Second
	progressEvery  = 100 * time.Millisecond
)

type (
	// A Request arrives empty but for its Host. Set its path with Header.SetRequestURI.
	Request = fasthttp.Request
	// A Reply is valid only until the call that is given it returns.
	Reply = fasthttp.Response
)

// An Outcome is what the caller makes of a reply, such as "sold".
type Outcome string

// Again sends the same request once more. Its latency covers all its tries.
const Again Outcome = "again"

// A Plan is one run. It ends after Requests or Duration, whichever comes first.
type Plan struct {
	URLs        []string // http://host:port; connections are dealt among them
	Connections int
	Requests    int           // 0 is no limit
	Duration    time.Duration // 0 is no limit; requests under way are waited for
	Timeout     time.Duration // for a request and all its tries; the default is 30 s

	// Build and Judge are called from many goroutines. Indexes count from 0.
	Build func(index int, request *Request)
	Judge func(index int, reply *Reply) Outcome
	// Progress, if set, is called ten times a second and at the end, never concurrently.
	Progress func(done int, elapsed time.Duration)
}

// A run is what the workers share.
type run struct {
	Plan
	start      time.Time
	next, done atomic.Int64
}

// Run carries out a plan. Connections are opened before the clock starts. When
// ctx ends first, it returns what it has measured, with the context's error.
func Run(ctx context.Context, plan Plan) (Result, error) {
	if len(plan.URLs) == 0 || plan.Connections < 1 || plan.Requests <= 0 && plan.Duration <= 0 {
		return Result{}, errors.New("a load needs a URL, a connection, and a number of requests or a duration")
	}
	plan.Timeout = cmp.Or(plan.Timeout, defaultTimeout)
	r := &run{Plan: plan}
	workers := make([]*worker, plan.Connections)
	for i := range workers {
		w, err := newWorker(ctx, r, plan.URLs[i%len(plan.URLs)])
		if err != nil {
			return Result{}, err
		}
		defer w.hangUp()
		workers[i] = w
	}

	r.start = time.Now()
	stopReporting := r.report()
	var working sync.WaitGroup
	for _, w := range workers {
		working.Go(func() { w.work(ctx) })
	}
	working.Wait()
	elapsed := time.Since(r.start)
	stopReporting()
	return summarize(workers, elapsed), ctx.Err()
}

// take gives the index of the next request, if there is to be one.
func (r *run) take(now time.Time) (int, bool) {
	if r.Duration > 0 && now.Sub(r.start) >= r.Duration {
		return 0, false
	}
	index := int(r.next.Add(1) - 1)
	return index, r.Requests <= 0 || index < r.Requests
}

func (r *run) report() (stop func()) {
	if r.Progress == nil {
		return func() {}
	}
	over := make(chan struct{})
	var reporting sync.WaitGroup
	reporting.Go(func() {
		for ticks, last := time.Tick(progressEvery), false; !last; {
			select {
			case <-ticks:
			case <-over:
				last = true
			}
			r.Progress(int(r.done.Load()), time.Since(r.start))
		}
	})
	return func() {
		close(over)
		reporting.Wait()
	}
}
