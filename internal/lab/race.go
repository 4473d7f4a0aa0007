package lab

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/shop/shop/internal/lab/load"
	"github.com/shop/shop/internal/lab/tap"
	"github.com/shop/shop/internal/store"
)

// callTimeout is how long a call may go on being told to try again.
const callTimeout = 2 * time.Minute

// Progress is how far a round has come.
type Progress struct {
	Contender   Contender
	Concurrency int
	Round       int // from 1
	Calls       int // that have ended
}

// A Watcher follows a race. Its methods are never called concurrently.
type Watcher interface {
	Progress(Progress)
	Finished(Result)
}

// Race runs the plan's rounds, one after another. With an error come the results so far.
func (l *Lab) Race(ctx context.Context, plan Plan, watcher Watcher) ([]Result, error) {
	var results []Result
	var at Progress
	for _, at.Contender = range plan.Contenders {
		for _, at.Concurrency = range plan.Concurrency {
			at.Round, at.Calls = at.Round+1, 0
			watcher.Progress(at)
			result, err := l.runRound(ctx, plan, at.Contender, at.Concurrency, func(calls int, _ time.Duration) {
				at.Calls = calls
				watcher.Progress(at)
			})
			if err != nil {
				return results, err
			}
			results = append(results, result)
			watcher.Finished(result)
		}
	}
	return results, nil
}

func (l *Lab) runRound(ctx context.Context, plan Plan, c Contender, concurrency int, progress func(int, time.Duration)) (result Result, err error) {
	rnd, err := l.newRound(ctx, c, plan.Settings)
	if err != nil {
		return result, err
	}
	m := &meter{scenario: c.Scenario, work: plan.Work}
	cl, err := l.newCluster(ctx, c, plan.Nodes, m.wrap())
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, cl.close()) }()
	if err := cl.warm(ctx, c.Scenario, concurrency); err != nil {
		return result, err
	}
	sent, err := load.Run(ctx, load.Plan{
		URLs: cl.urls, Connections: min(concurrency, plan.Buyers), Requests: plan.Buyers,
		Duration: plan.RoundLimit, Timeout: callTimeout, Progress: progress,
		Build: func(i int, r *load.Request) { rnd.build(rnd.call(i), r) },
		Judge: func(i int, r *load.Reply) outcome {
			return rnd.recordReply(rnd.call(i).subject, r.StatusCode(), r.Body())
		},
	})
	if err != nil {
		return result, err
	}
	if sent.Errors > 0 {
		rnd.fail(int64(sent.Errors), sent.FirstError.Error())
	}
	result, err = rnd.result(ctx)
	result.Concurrency, result.P50, result.P99 = concurrency, millis(sent.P50), millis(sent.P99)
	result.Retries, result.Deadlocks = cl.retries()+int64(sent.Resent), m.deadlocks.Load()
	return result, err
}

// A meter taps a cluster's statements, to add the work time and to count every
// deadlock, also those that a lock retries without reporting it.
type meter struct {
	scenario  *Scenario
	work      time.Duration
	deadlocks atomic.Int64
}

func (m *meter) wrap() wrap {
	return tap.Wrap(func(s *tap.Statement, run func()) {
		if m.work > 0 && commitsWithoutARead(s) {
			time.Sleep(m.work)
		}
		run()
		if store.IsDeadlock(s.Err) {
			m.deadlocks.Add(1)
		}
		if m.work > 0 && m.scenario.decidesBy(s) {
			time.Sleep(m.work)
		}
	})
}

// commitsWithoutARead reports whether statement writes products that were remembered, or read ahead of its transaction.
func commitsWithoutARead(statement *tap.Statement) bool {
	return statement.Name == tap.Commit && slices.Index(statement.Earlier, "ProductCompareAndSet") == 1
}

// decidesBy reports whether statement is the read that its transaction's decision rests on.
func (s *Scenario) decidesBy(statement *tap.Statement) bool {
	isRead := func(name string) bool { return slices.Contains(s.reads, name) }
	return statement.Err == nil && isRead(statement.Name) &&
		len(statement.Earlier) > 0 && !slices.ContainsFunc(statement.Earlier, isRead)
}
