package labpage

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/shop/shop/internal/lab"
	"github.com/shop/shop/internal/lab/scratch"
)

// timelinePatience is how long a timeline waits for the lab, which another timeline soon frees.
const timelinePatience = 10 * time.Second

var errOccupied = errors.New("the lab is in use")

// A runner runs one thing at a time, and remembers each scenario's last race and every timeline.
type runner struct {
	ctx  context.Context
	dsn  string
	turn chan struct{} // full while the lab is in use

	mu        sync.Mutex
	races     map[*lab.Scenario]*race
	running   *race
	timelines map[*lab.Strategy]timelineView
}

// A race is a plan and what has come of it so far.
type race struct {
	plan    lab.Plan
	server  scratch.Server
	at      lab.Progress
	results []lab.Result
	ending  ending

	cancel context.CancelFunc
	done   chan struct{}
}

// An ending is how a race ended. It is empty until then.
type ending string

const (
	finished ending = "finished"
	stopped  ending = "stopped"
	failed   ending = "failed"
)

func newRunner(ctx context.Context, dsn string) *runner {
	return &runner{ctx: ctx, dsn: dsn, turn: make(chan struct{}, 1), races: map[*lab.Scenario]*race{}, timelines: map[*lab.Strategy]timelineView{}}
}

func (t *runner) locked(fn func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	fn()
}

// latest is a copy of the scenario's last race, or zero.
func (t *runner) latest(s *lab.Scenario) (copied race) {
	t.locked(func() {
		if r := t.races[s]; r != nil {
			copied = *r
		}
	})
	return copied
}

// race starts a race, unless the lab is in use.
func (t *runner) race(plan lab.Plan) error {
	select {
	case t.turn <- struct{}{}:
	default:
		return errOccupied
	}
	ctx, cancel := context.WithCancel(t.ctx)
	r := &race{plan: plan, cancel: cancel, done: make(chan struct{})}
	t.locked(func() { t.races[plan.Scenario], t.running = r, r })
	go func() {
		defer close(r.done)
		defer cancel()
		end := t.run(ctx, r)
		t.locked(func() {
			r.ending, t.running = end, nil
			<-t.turn
		})
	}()
	return nil
}

func (t *runner) run(ctx context.Context, r *race) ending {
	err := lab.With(ctx, t.dsn, func(l *lab.Lab) error {
		t.locked(func() { r.server = l.Server })
		_, err := l.Race(ctx, r.plan, watcher{t, r})
		return err
	})
	switch {
	case err == nil:
		return finished
	case errors.Is(err, context.Canceled):
		return stopped
	default:
		slog.Error("the lab's race failed", "error", err)
		return failed
	}
}

type watcher struct {
	*runner
	race *race
}

func (w watcher) Progress(p lab.Progress) { w.locked(func() { w.race.at = p }) }

func (w watcher) Finished(r lab.Result) {
	w.locked(func() { w.race.results = append(w.race.results, r) })
}

// halt stops the running race, if there is one, and waits for its end.
func (t *runner) halt() {
	var r *race
	if t.locked(func() { r = t.running }); r != nil {
		r.cancel()
		<-r.done
	}
}

// drain waits until the lab is free, and keeps it.
func (t *runner) drain() { t.turn <- struct{}{} }

// timeline runs a strategy's attack the first time that it is asked for.
func (t *runner) timeline(s *lab.Scenario, strategy *lab.Strategy) (view timelineView, err error) {
	var known, racing bool
	look := func() {
		view, known = t.timelines[strategy]
		racing = t.running != nil
	}
	if t.locked(look); known {
		return view, nil
	} else if racing {
		return view, errOccupied
	}
	select {
	case t.turn <- struct{}{}:
		defer func() { <-t.turn }()
	case <-time.After(timelinePatience):
		return view, errOccupied
	}
	if t.locked(look); known {
		return view, nil
	}
	err = lab.With(t.ctx, t.dsn, func(l *lab.Lab) (err error) {
		view.Of, view.Server = s, l.Server
		view.Timeline, err = l.Explain(t.ctx, s, strategy)
		return err
	})
	if err == nil {
		t.locked(func() { t.timelines[strategy] = view })
	}
	return view, err
}
