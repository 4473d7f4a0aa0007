// Package job runs recurring work on one node at a time.
package job

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"

	"github.com/shop/shop/internal/lock"
	"github.com/shop/shop/internal/wait"
	"github.com/shop/shop/mysqllock"
)

const (
	// takeover is how long a job waits for a node that died in the middle of it.
	takeover = 4 * time.Second
	// maxPause bounds the wait after a failure, which may have left the tick undone.
	maxPause = time.Second
)

// A Job is work that one of the nodes does at intervals.
type Job struct {
	Name string
	// Every is the time from the start of one run to the start of the next, on
	// whichever node. Runs never overlap, and missed ones are not made up for.
	Every time.Duration
	// Run must stop when its context ends, and cope with what an interrupted run left.
	Run func(ctx context.Context) error
}

// Run does the jobs, in turn with the other nodes, until ctx ends and they have
// stopped. It panics on a job without a positive interval.
func Run(ctx context.Context, locker *mysqllock.Locker, jobs ...Job) {
	for _, j := range jobs {
		if j.Every <= 0 {
			panic(fmt.Sprintf("job %q: Every must be positive, not %v", j.Name, j.Every))
		}
	}
	var running sync.WaitGroup
	for _, j := range jobs {
		running.Go(func() { j.repeat(ctx, locker) })
	}
	running.Wait()
}

// repeat has no timer: the lock stays taken for the job's interval. So the schedule runs on
// the database's clock, is the same for all nodes, and survives a restart.
func (j Job) repeat(ctx context.Context, locker *mysqllock.Locker) {
	opts := mysqllock.Options{Kind: mysqllock.CAS, Scope: lock.Scope, TTL: takeover, Wait: mysqllock.Forever, AtLeast: j.Every}
	report := reporter{log: slog.With("job", j.Name)}
	for {
		err := locker.Do(ctx, "job:"+j.Name, opts, j.once)
		if ctx.Err() != nil {
			return
		}
		report.outcome(time.Now(), err)
		if err != nil {
			wait.Sleep(ctx, min(j.Every, maxPause))
		}
	}
}

// once turns a panic into an error. Otherwise the job would move from node to node and crash each.
func (j Job) once(ctx context.Context) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return j.Run(ctx)
}
