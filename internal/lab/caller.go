package lab

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/shop/shop/internal/lab/interleave"
	"github.com/shop/shop/internal/lab/sqlscan"
	"github.com/shop/shop/internal/lab/tap"
	"github.com/shop/shop/internal/store"
)

// The search treats every statement by the tables that it names, except these.
const (
	// Runs on a timer, and only because its caller has been stopped.
	renewalQuery = "GuardRenew"
	// Is skipped for a few milliseconds after the last, so it shares a turn with the statement that follows.
	surveyQuery = "GuardSurvey"
	// Only repeats what the step before it shows.
	countQuery = "RowCountCheck"
)

// A history is what a trial's callers know of each other.
type history struct {
	changes atomic.Int64 // statements that changed rows or ended a transaction
	mayPoll atomic.Bool  // an insert was refused, which is how a wait for a lock row begins
}

// A caller is one call, alone on its node. It stops each of the node's statements until the search gives it a turn.
type caller struct {
	trial *trial
	call  call
	reply reply

	// session is nil before the call and after its reply or the end of the run, when the node runs freely.
	session atomic.Pointer[interleave.Session]

	mu           sync.Mutex
	hasTurn      bool // and has sent nothing in it that others can notice
	transactions int  // that are open
	// idle counts each statement's runs since anything changed, and looksAt is their access.
	idle      map[string]int
	idleSince int64
	looksAt   interleave.Access
}

func (c *caller) run(ctx context.Context, s *interleave.Session, url string) error {
	s.Record(Step{Kind: interleave.CallStep, Text: "POST " + elide(c.call.path)})
	c.session.Store(s)
	status, body, err := c.trial.post(ctx, url, c.call)
	c.session.Store(nil)
	c.reply = newReply(status, body)
	s.Record(c.reply.step())
	return err
}

func (c *caller) wraps() []wrap {
	return []wrap{store.AllowLongIdle, func(inner driver.Connector) driver.Connector { return callerConnector{inner, c} }}
}

// A link is one of the node's connections.
type link struct {
	id interleave.Conn
	tx interleave.Transaction
}

type callerConnector struct {
	driver.Connector
	caller *caller
}

// Connect taps each connection by itself, since the search must know which one a statement is on.
func (c callerConnector) Connect(ctx context.Context) (driver.Conn, error) {
	on := &link{}
	conn, err := tap.WrapEach(func(s *tap.Statement, run func()) {
		if s.SQL != idQuery {
			c.caller.intercept(on, s, run)
		} else if run(); s.Err == nil {
			var id int64
			id, s.Err = strconv.ParseInt(sqlscan.Literal(s.Rows[0][0]), 10, 64)
			on.id = interleave.Conn(id)
		}
	})(c.Connector).Connect(ctx)
	if err != nil {
		return nil, err
	}
	rows, err := conn.(driver.QueryerContext).QueryContext(ctx, idQuery, nil)
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, rows.Close()
}

const idQuery = "SELECT CONNECTION_ID()"

func (c *caller) intercept(on *link, s *tap.Statement, run func()) {
	session := c.session.Load()
	if session == nil || s.Name == renewalQuery || s.Name == countQuery {
		run()
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	step := statementStep(s)
	step.SecondConnection = c.transactions > 0 && !on.tx.Open
	access := c.accessOf(on, s)
	if !c.takeTurn(session, s, access) {
		c.session.Store(nil)
		run()
		return
	}
	session.Send(interleave.Statement{Step: step, Access: access, Conn: on.id}, func() {
		// The caller sees one slow statement, however long the search keeps it waiting.
		for run(); store.IsLockTimeout(s.Err) && !sqlscan.Scan(s.SQL).HasAny("nowait"); {
			run()
		}
	})
	if store.IsDuplicate(s.Err) {
		c.trial.history.mayPoll.Store(true)
	}
	if s.Err == nil && s.Affected > 0 || access.Releases != 0 && (s.Name == tap.Commit || s.Name == tap.Rollback) {
		c.trial.history.changes.Add(1)
		session.Changed()
	}
	step.Text, step.Result = shorten(s, step.SQL), resultOf(s)
	step.Decisive, step.Deadlock = c.trial.round.Scenario.decidesBy(s), store.IsDeadlock(s.Err)
	session.Record(step)
}

// accessOf relies on READ COMMITTED, and on a schema without triggers and foreign keys on these paths.
func (c *caller) accessOf(on *link, s *tap.Statement) interleave.Access {
	switch s.Name {
	case tap.Begin:
		on.tx.Open = true
		c.transactions++
		return interleave.Access{}
	case tap.Commit, tap.Rollback:
		if on.tx.Open {
			c.transactions--
		}
		return on.tx.End(s.Name == tap.Commit)
	default:
		tokens := sqlscan.Scan(s.SQL)
		return on.tx.Run(interleave.ModeOf(tokens), c.trial.tables.In(tokens))
	}
}

// takeTurn pauses before a statement that others can notice, and reports false if the run is over.
func (c *caller) takeTurn(session *interleave.Session, s *tap.Statement, access interleave.Access) bool {
	local := access == interleave.Access{}
	polls := !local && c.repeats(s, access)
	if !c.hasTurn && (!local || s.Name == tap.Begin || !session.HasMoved()) {
		if polls {
			c.hasTurn = session.Poll(c.looksAt)
		} else {
			c.hasTurn = session.Pause()
		}
		if !c.hasTurn {
			return false
		}
	}
	c.hasTurn = c.hasTurn && (local || s.Name == surveyQuery)
	if !local {
		c.forgetIfChanged()
		c.idle[fmt.Sprint(s.Name, s.Args)]++
	}
	return true
}

// repeats reports whether the caller is in a polling loop: it has sent the statement twice, and nothing has changed since.
func (c *caller) repeats(s *tap.Statement, access interleave.Access) bool {
	c.forgetIfChanged()
	c.looksAt = c.looksAt.And(access)
	return c.idle[fmt.Sprint(s.Name, s.Args)] >= 2
}

func (c *caller) forgetIfChanged() {
	if now := c.trial.history.changes.Load(); now != c.idleSince {
		c.idleSince = now
		clear(c.idle)
	}
}
