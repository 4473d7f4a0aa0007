package lab

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/shop/shop/internal/lab/load"
	"github.com/shop/shop/internal/lab/tap"
	"github.com/shop/shop/internal/store"
)

// maxSteps ends an attack whose goal is never met.
const maxSteps = 300

// lockInserts are the queries for which a duplicate key means that another caller has the lock.
var lockInserts = []string{"GuardInsert", "LockInsert", "LockInsertExpiring"}

// unstaged queries are no step of their own. A renewal runs on a timer, and only
// because the caller has been stopped. A count's check repeats what the step before it shows.
var unstaged = []string{"GuardRenew", "RowCountCheck"}

// A director stops every statement of every caller before it is sent, and lets
// one through at a time. So the interleaving is its choice alone, on any machine.
//
// That a statement waits for a row is the server's own word: it runs until the
// lock wait timeout, which undoes nothing else, and is sent again when its
// caller next moves. The caller sees one slow statement.
type director struct {
	ctx      context.Context
	scenario *Scenario
	heat     *heat
	callers  []*caller
	steps    []Step
	err      error

	rolling atomic.Bool   // before that, nodes are starting, and run freely
	over    chan struct{} // after that too
	calling sync.WaitGroup
}

// A caller is one call, alone on its node.
type caller struct {
	name    string
	url     string
	call    call
	moves   chan func() Step // each is something that the caller is stopped before
	started bool
	gone    bool
}

// offer stops until the director has made the move, and reports whether it did.
func (d *director) offer(c *caller, move func() Step) bool {
	made := make(chan struct{})
	select {
	case c.moves <- func() Step { defer close(made); return move() }:
		<-made
		return true
	case <-d.over:
		return false
	}
}

func (d *director) wraps(node int) []wrap {
	c := d.callers[node]
	return []wrap{store.AllowLongIdle, tap.WrapEach(func(s *tap.Statement, run func()) {
		move := func() Step {
			run()
			return d.describe(c, s)
		}
		for waiting := true; waiting; waiting = store.IsLockTimeout(s.Err) {
			if !d.rolling.Load() || slices.Contains(unstaged, s.Name) || !d.offer(c, move) {
				run()
				return
			}
		}
	})}
}

func (d *director) describe(c *caller, s *tap.Statement) Step {
	step := statementStep(s)
	step.Caller, step.Decisive = c.name, d.scenario.decidesBy(s)
	if store.IsLockTimeout(s.Err) || store.IsDuplicate(s.Err) && slices.Contains(lockInserts, s.Name) {
		step.WaitsFor = d.holder(c)
	}
	return step
}

// holder names the caller who is in c's way: the first other one who has moved, unhindered, and is not done.
func (d *director) holder(c *caller) string {
	last := map[string]Step{}
	for _, step := range d.steps {
		last[step.Caller] = step
	}
	for _, other := range d.callers {
		if other != c && other.started && !hasReply(last[other.name]) && !isBlocked(last[other.name]) {
			return other.name
		}
	}
	return "another session"
}

// run lets a caller move until it meets one of the goals, or has its answer.
func (d *director) run(c *caller, goals ...goal) {
	if !c.started {
		d.start(c)
	}
	for d.err == nil && !c.gone {
		select {
		case move := <-c.moves:
			step := move()
			d.steps, c.gone = append(d.steps, step), isAnswered(step)
			if slices.ContainsFunc(goals, func(met goal) bool { return met(step) }) {
				return
			}
			if len(d.steps) > maxSteps {
				d.err = fmt.Errorf("%s was still at %s after %d steps", c.name, step.Query, maxSteps)
			}
		case <-d.ctx.Done():
			d.err = d.ctx.Err()
		}
	}
}

// start sends the caller's call, and after a 503 sends it again.
func (d *director) start(c *caller) {
	c.started = true
	d.steps = append(d.steps, Step{Caller: c.name, Kind: CallStep, Text: "POST " + elide(c.call.path)})
	d.calling.Go(func() {
		sent, err := load.Run(d.ctx, load.Plan{
			URLs: []string{c.url}, Connections: 1, Requests: 1, Timeout: callTimeout,
			Build: func(_ int, r *load.Request) { d.heat.build(c.call, r) },
			Judge: func(_ int, r *load.Reply) outcome {
				heard := failed // nobody is listening any more
				d.offer(c, func() Step {
					heard = d.heat.hear(c.call.aim, r.StatusCode(), r.Body())
					return replyStep(c.name, r.StatusCode(), r.Body())
				})
				return heard
			},
		})
		if err = cmp.Or(err, sent.FirstError); err != nil {
			d.offer(c, func() Step {
				d.err = fmt.Errorf("%s got no reply: %w", c.name, err)
				return Step{Caller: c.name, Kind: ReplyStep}
			})
		}
	})
}

// dismiss lets the callers who are still stopped run to their end, unrecorded.
func (d *director) dismiss() {
	close(d.over)
	d.calling.Wait()
}
