package interleave

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	maxTurns = 2000
	// Most statements end before the first look at the server. These times decide only how soon a wait is seen.
	minLookDelay, maxLookDelay = 500 * time.Microsecond, 20 * time.Millisecond
)

// A run is one interleaving under way.
type run struct {
	ctx      context.Context
	watcher  *Watcher
	sessions []*Session
	steps    []Step
	turns    int
	over     chan struct{}
	working  sync.WaitGroup

	mu      sync.Mutex
	version int // raised by each change to a session
	updated chan struct{}
	err     error
}

func startRun(ctx context.Context, watcher *Watcher, bodies []func(*Session) error) *run {
	r := &run{ctx: ctx, watcher: watcher, over: make(chan struct{}), updated: make(chan struct{}, 1)}
	for i, body := range bodies {
		s := &Session{run: r, index: i, proceed: make(chan struct{}, 1)}
		r.sessions = append(r.sessions, s)
		r.working.Go(func() {
			err := body(s)
			r.update(func() {
				if s.phase = ended; r.err == nil {
					r.err = err
				}
			})
		})
	}
	return r
}

func (r *run) update(change func()) {
	r.mu.Lock()
	change()
	r.version++
	r.mu.Unlock()
	select {
	case r.updated <- struct{}{}:
	default:
	}
}

func (r *run) where(test func(*Session) bool) (indexes []int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i, s := range r.sessions {
		if test(s) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func (r *run) ended() bool { return r.where(func(s *Session) bool { return s.phase != ended }) == nil }

// ready lists the sessions that can take a turn.
func (r *run) ready() []int {
	if free := r.where(func(s *Session) bool { return s.phase == paused && s.polling == nil }); free != nil {
		return free
	}
	polling := r.where(func(s *Session) bool { return s.phase == paused })
	return polling[:min(len(polling), 1)]
}

// state tells apart the ways in which a turn can end.
func (r *run) state() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	var state strings.Builder
	for _, s := range r.sessions {
		state.WriteByte(byte(s.phase))
		if s.polling != nil {
			state.WriteByte('p')
		}
	}
	for _, step := range slices.Backward(r.steps) {
		if !step.Resumed && step.Kind == SQLStep {
			break
		}
		fmt.Fprint(&state, step.Caller, step.Deadlock)
	}
	return state.String()
}

// advance gives a session one turn, and says what it touched.
func (r *run) advance(index int) (Access, error) {
	if r.turns++; r.turns > maxTurns {
		return Access{}, fmt.Errorf("the sessions have not ended after %d turns", maxTurns)
	}
	mover := r.sessions[index]
	r.update(func() {
		mover.phase, mover.polling, mover.access, mover.changed = running, nil, Access{}, false
		mover.turns++
		for _, s := range r.sessions {
			if s.sent != nil {
				s.sent.since = time.Now()
			}
		}
	})
	mover.proceed <- struct{}{}
	if err := r.settle(); err != nil {
		return Access{}, err
	}
	access := r.collect(mover)
	for !r.ended() && len(r.ready()) == 0 {
		if err := r.breakStandstill(); err != nil {
			return access, err
		}
		r.collect(mover)
		access = Unknown
	}
	return access, nil
}

// settle returns when each session has paused, has ended, or waits for a lock.
func (r *run) settle() error {
	timer := time.NewTimer(minLookDelay)
	defer timer.Stop()
	for delay, due := minLookDelay, false; ; {
		sent, version, busy, err := r.inFlight()
		if err != nil || !busy && len(sent) == 0 {
			return err
		}
		if !busy && (due || !slices.ContainsFunc(sent, func(s *Statement) bool { return !s.blocked })) {
			waiting, err := r.watcher.allWait(r.ctx, sent)
			if err != nil {
				return err
			}
			if _, now, _, _ := r.inFlight(); waiting && now == version {
				for _, statement := range sent {
					statement.blocked = true
				}
				return nil
			}
		}
		if due {
			delay = min(2*delay, maxLookDelay)
			timer.Reset(delay)
		}
		select {
		case <-r.updated:
			due = false
		case <-timer.C:
			due = true
		case <-r.ctx.Done():
			return r.ctx.Err()
		}
	}
}

// inFlight lists the statements that have been sent, and reports whether a session is sure to go on by itself.
func (r *run) inFlight() (sent []*Statement, version int, busy bool, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range r.sessions {
		if s.sent != nil {
			sent = append(sent, s.sent)
		}
		// A statement that takes no lock cannot wait for one, so the server need not be asked about it.
		busy = busy || s.phase == running && (s.sent == nil || s.sent.Access.Locks|s.sent.Access.Shares == 0)
	}
	return sent, r.version, busy, r.err
}

// collect adds to the timeline what a turn has brought about, and gives the turn's access.
func (r *run) collect(mover *Session) Access {
	r.mu.Lock()
	defer r.mu.Unlock()
	access, changed := mover.access, mover.changed
	access.waited = mover.sent != nil
	if slices.ContainsFunc(mover.steps, func(s Step) bool { return s.Deadlock }) {
		access = Unknown
	}
	r.flush(mover, mover)
	for _, s := range r.sessions {
		if s == mover || s.turns == 0 {
			continue
		}
		// Whom a release wakes, and which deadlock it uncovers, depends on all the other locks.
		if len(s.steps) > 0 || s.sent != nil && access.Releases != 0 {
			access, changed = Unknown, changed || s.changed && len(s.steps) > 0
		}
		r.flush(s, mover)
	}
	for _, s := range r.sessions {
		if s != mover && s.polling != nil && changed && s.polling.Conflicts(access) {
			s.polling = nil
			r.endWait(s, mover)
		}
	}
	return access
}

func (r *run) flush(s, mover *Session) {
	if s.waiting > 0 && len(s.steps) > 0 {
		s.steps[0].Resumed = r.steps[s.waiting-1].Blocked()
		r.endWait(s, mover)
	}
	r.steps, s.steps = append(r.steps, s.steps...), nil
	switch {
	case s.waiting > 0:
	case s.sent != nil:
		step := s.sent.Step
		if step.Caller, step.Result = Name(s.index), rowLocked; s.sent.LockNames != nil {
			step.Result = nameLocked
		}
		r.steps = append(r.steps, step)
		s.waiting = len(r.steps)
	case s.polling != nil && s == mover:
		s.waiting = len(r.steps)
	}
}

// endWait names whom a session has waited for. Only MySQL would tell that while the wait lasts.
func (r *run) endWait(s, mover *Session) {
	if s.waiting == 0 {
		return
	}
	step := &r.steps[s.waiting-1]
	if step.WaitsFor = Name(mover.index); s == mover {
		step.WaitsFor = "a lock that nobody can release"
	}
	s.waiting = 0
}

// breakStandstill ends the longest wait when all that are left wait, as a lock timeout would.
// The server sees no deadlock that passes through a named lock and a row, or through a session's two connections.
func (r *run) breakStandstill() error {
	if waiters := r.where(func(s *Session) bool { return s.sent != nil }); waiters != nil {
		longest := slices.MinFunc(waiters, func(a, b int) int { return r.sessions[a].waiting - r.sessions[b].waiting })
		if err := r.kill(r.sessions[longest]); err != nil {
			return err
		}
	}
	return r.settle()
}

// kill returns once a session has paused or ended. A kill that arrives ahead of its statement is lost, so it is repeated.
func (r *run) kill(s *Session) error {
	for {
		r.mu.Lock()
		statement, isRunning := s.sent, s.phase == running
		if statement != nil {
			statement.timedOut = true
		}
		r.mu.Unlock()
		if !isRunning {
			return nil
		}
		if statement != nil {
			if err := r.watcher.Kill(r.ctx, statement.Conn); err != nil {
				return err
			}
		}
		select {
		case <-r.updated:
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// close ends the statements in flight, and tells the sessions that the run is over.
func (r *run) close(trial Trial) (err error) {
	for _, s := range r.sessions {
		if !trial.EndsUnaided {
			err = errors.Join(err, r.kill(s))
		}
	}
	close(r.over)
	r.working.Wait()
	if trial.Close != nil {
		err = errors.Join(err, trial.Close())
	}
	return err
}
