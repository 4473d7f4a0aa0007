package labpage

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/lab"
	"github.com/shop/shop/internal/lab/scratch"
)

// searchPatience is how long a search waits for the lab, which another search soon frees.
const searchPatience = 10 * time.Second

var errOccupied = errors.New("the lab is in use")

// A runner runs one race or search at a time.
type runner struct {
	ctx     context.Context
	dsn     string
	archive archive
	turn    chan struct{} // full while the lab is in use

	mu      sync.Mutex
	running *race
}

// A race is a plan and what has come of it so far.
type race struct {
	id      string
	plan    lab.Plan
	server  scratch.Server
	at      lab.Progress
	results []lab.Result
	ending  ending

	owner  string // a secret of the browser that started it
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

func (t *runner) locked(fn func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	fn()
}

// current is a copy of the race that is running, or zero.
func (t *runner) current() (copied race) {
	t.locked(func() {
		if t.running != nil {
			copied = *t.running
		}
	})
	return copied
}

// find gives a race that is running or was kept.
func (t *runner) find(ctx context.Context, id string) (race, error) {
	if r := t.current(); r.id == id {
		return r, nil
	}
	return t.archive.load(ctx, id)
}

// start starts a race, unless the lab is in use.
func (t *runner) start(plan lab.Plan) (id, owner string, err error) {
	select {
	case t.turn <- struct{}{}:
	default:
		return "", "", errOccupied
	}
	ctx, cancel := context.WithCancel(t.ctx)
	r := &race{id: strings.ToLower(rand.Text()[:12]), owner: rand.Text(), plan: plan, cancel: cancel, done: make(chan struct{})}
	t.locked(func() { t.running = r })
	go func() {
		defer close(r.done)
		defer cancel()
		ending := t.run(ctx, r)
		ended := t.current()
		ended.ending = ending
		// It is saved before it stops being the current one, so its link never fails in between.
		if err := t.archive.save(context.WithoutCancel(ctx), ended); err != nil {
			slog.Error("the lab's race was not saved", "error", err)
		}
		t.locked(func() {
			t.running = nil
			<-t.turn
		})
	}()
	return r.id, r.owner, nil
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

// halt stops a race for its owner, and waits for its end. One that has ended needs no stopping.
func (t *runner) halt(id, owner string) error {
	r := t.current()
	if r.id != id {
		return nil
	}
	if r.owner != owner {
		return fault.New(fault.Forbidden, "only the visitor who started a race can stop it")
	}
	r.cancel()
	<-r.done
	return nil
}

// drain waits until the lab is free, and keeps it.
func (t *runner) drain() { t.turn <- struct{}{} }

// searches keeps what each search found. Its keys come from fixed lists, which bounds it.
type searches[K comparable, V any] struct{ found sync.Map }

// get runs a search until one is whole: a busy server may cut one short, which must not stand for good.
func (s *searches[K, V]) get(t *runner, key K, search func(context.Context) (value V, whole bool, err error)) (value V, err error) {
	if known, ok := s.found.Load(key); ok {
		return known.(V), nil
	}
	if t.current().id != "" {
		return value, errOccupied
	}
	select {
	case t.turn <- struct{}{}:
		defer func() { <-t.turn }()
	case <-time.After(searchPatience):
		return value, errOccupied
	}
	if known, ok := s.found.Load(key); ok {
		return known.(V), nil
	}
	value, whole, err := search(t.ctx)
	if whole && err == nil {
		s.found.Store(key, value)
	}
	return value, err
}
