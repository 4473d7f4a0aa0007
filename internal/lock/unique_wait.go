package lock

import (
	"context"
	"sync"
	"time"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/wait"
)

const (
	// guardPatience is how long a call waits for names that another node holds.
	guardPatience = time.Second
	// waiterLife outlasts the patience, so a waiter's rows need no renewal.
	waiterLife                 = 2 * guardPatience
	surveyEvery                = 25 * time.Millisecond
	minGuardPoll, maxGuardPoll = 500 * time.Microsecond, 20 * time.Millisecond
)

// take gets the call's names. A node that inserted again straight after each
// delete would starve the others, so a call that must wait says so with rows of
// its own, and while any node waits, all calls go in the order of their arrival.
func (c *guardCall) take(ctx, steady context.Context) error {
	if c.crowd.absent() {
		if took, err := c.insert(steady, 0, guardLife); took || err != nil {
			return err
		}
	}
	survey, err := c.claims.GuardSurvey(ctx, waiterLife.Microseconds())
	if err != nil {
		return err
	}
	c.crowd.note(survey.Crowded)
	if !survey.Crowded {
		if took, err := c.insert(steady, 0, guardLife); took || err != nil {
			return err
		}
	}
	return c.wait(ctx, steady, survey.Place)
}

func (c *guardCall) wait(ctx, steady context.Context, place int64) error {
	for start := time.Now(); ; {
		blocked, err := c.blockedNames(steady, place)
		if err != nil {
			return err
		}
		if len(blocked) == 0 {
			if took, err := c.insert(steady, 0, guardLife); took || err != nil {
				return err
			}
		}
		if c.exhausted(blocked, start) {
			return fault.Retry(fault.Busy, "another node is working on the same records", ErrHeld)
		}
		if c.place == 0 {
			c.crowd.note(true)
			switch queued, err := c.insert(steady, place, waiterLife); {
			case err != nil:
				return err
			case queued:
				c.place = place
				continue // the commit was pause enough
			default:
				place++ // another waiter came in the same microsecond
			}
		}
		if !wait.Sleep(ctx, min(minGuardPoll+time.Since(start)/8, maxGuardPoll)) {
			return ctx.Err()
		}
	}
}

// blockedNames lists the names that others hold or have waited longer for. When
// only dead nodes are in the way, it removes their rows.
func (c *guardCall) blockedNames(ctx context.Context, place int64) ([]string, error) {
	ahead, err := c.claims.GuardListAhead(ctx, dbgen.GuardListAheadParams{After: place - waiterLife.Microseconds(), Before: place, Names: c.names})
	var blocked, ended []string
	for _, row := range ahead {
		if row.Ended == 0 {
			blocked = append(blocked, row.Name)
		} else if row.Place == 0 {
			ended = append(ended, row.Name)
		}
	}
	if len(blocked) == 0 && len(ended) > 0 {
		if err = c.claims.GuardDeleteEnded(ctx, ended); store.IsDeadlock(err) {
			return ended, nil
		}
	}
	return blocked, err
}

// exhausted reports whether the call has waited long enough. A call that gives
// up marks the names that it could not get, and those behind it in the process
// count their wait from that mark, or each would spend a second of its own.
func (c *guardCall) exhausted(blocked []string, start time.Time) bool {
	since := start
	for _, name := range blocked {
		if mark := c.ticket.marked(name); !mark.IsZero() && mark.Before(since) {
			since = mark
		}
	}
	if min(time.Since(since), time.Since(c.arrived)) < guardPatience {
		return false
	}
	for _, name := range blocked {
		c.ticket.mark(name, since)
	}
	return true
}

// A crowd remembers whether any node was waiting, so that a node that has the
// database to itself need not ask before each insert.
type crowd struct {
	mu          sync.Mutex
	absentUntil time.Time
}

func (c *crowd) absent() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return time.Now().Before(c.absentUntil)
}

func (c *crowd) note(present bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.absentUntil = time.Time{}
	if !present {
		c.absentUntil = time.Now().Add(surveyEvery)
	}
}
