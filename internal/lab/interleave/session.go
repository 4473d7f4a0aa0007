package interleave

import "time"

type phase int

const (
	running phase = iota
	paused
	ended
)

// A Session is one goroutine's part in a run. The run's mutex guards its fields.
type Session struct {
	run     *run
	index   int
	proceed chan struct{}

	phase   phase
	turns   int
	sent    *Statement // on its way, or in the server
	polling *Access    // it is paused in a loop that only a conflicting change can end
	access  Access     // of its latest turn
	changed bool       // that turn changed something
	steps   []Step     // not yet in the timeline
	waiting int        // the index in the timeline, plus one, of its step that waits
}

// A Statement is one that a session is about to send.
type Statement struct {
	Step      Step
	Access    Access
	Conn      Conn
	LockNames []string // that it may wait for in GET_LOCK

	since    time.Time // when it was sent, or might last have been woken
	blocked  bool
	timedOut bool
}

// Pause returns at the session's next turn. It reports false if the run is over.
func (s *Session) Pause() bool { return s.pause(nil) }

// Poll is Pause for a session that would only ask again what it has just asked.
// It gets no turn until another changes what it looks at, or nobody else can move.
func (s *Session) Poll(looksAt Access) bool { return s.pause(&looksAt) }

func (s *Session) pause(polling *Access) bool {
	s.run.update(func() { s.phase, s.polling = paused, polling })
	select {
	case <-s.proceed:
		return true
	case <-s.run.over:
		return false
	}
}

// Send calls send, which runs the statement on its connection. It reports whether
// the statement was killed in place of a lock timeout, because nobody could move.
func (s *Session) Send(statement Statement, send func()) (timedOut bool) {
	statement.since = time.Now()
	s.run.update(func() { s.sent, s.access = &statement, s.access.And(statement.Access) })
	send()
	s.run.update(func() { s.sent, timedOut = nil, statement.timedOut })
	return timedOut
}

// Record adds a step to the timeline.
func (s *Session) Record(step Step) {
	step.Caller = Name(s.index)
	s.run.update(func() { s.steps = append(s.steps, step) })
}

// Changed says that the turn has changed data, which may end another session's Poll.
func (s *Session) Changed() { s.run.update(func() { s.changed = true }) }

// HasMoved reports whether the session has had a turn.
func (s *Session) HasMoved() bool {
	s.run.mu.Lock()
	defer s.run.mu.Unlock()
	return s.turns > 0
}
