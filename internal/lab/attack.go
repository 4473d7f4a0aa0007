package lab

import (
	"slices"
	"time"

	"github.com/shop/shop/internal/lab/flawed"
)

// An attack is the order in which callers get to move. It says only how far
// each may go: what they do, and whether they can, is up to the database.
type attack func(d *director)

// readTogether lets every caller read before any writes, as far as the strategy allows.
func readTogether(d *director) {
	for _, c := range d.callers {
		d.run(c, hasRead, isBlocked)
	}
	oneByOne(d)
}

func oneByOne(d *director) {
	for _, c := range d.callers {
		d.run(c, isAnswered)
	}
}

func findNothingTogether(d *director) {
	for _, c := range d.callers {
		d.run(c, hasRun("RowLock"))
	}
	readTogether(d)
}

func stallPastLease(d *director) {
	a, b := d.callers[0], d.callers[1]
	d.run(a, hasRead)
	d.run(b, isBlocked)
	d.stall(a, flawed.Lease, "stalls for longer than its lease, as in a long garbage collection")
	d.run(b, isAnswered)
	d.run(a, isAnswered)
}

func loserUnlocks(d *director) {
	a, b, c := d.callers[0], d.callers[1], d.callers[2]
	d.run(a, hasRead)
	d.run(b, hasReply)
	d.run(c, hasRead, isBlocked)
	d.run(a, isAnswered)
	d.run(c, isAnswered)
}

func readBeforeCommit(d *director) {
	a, b := d.callers[0], d.callers[1]
	d.run(a, hasRun("LockDeleteOwn"))
	d.run(b, hasRead, isBlocked)
	oneByOne(d)
}

// blame adds to an attack the step at which a recipe goes wrong: the caller's first query of that name.
func blame(inner attack, caller, query, what string) attack {
	return func(d *director) {
		inner(d)
		if i := slices.IndexFunc(d.steps, func(s Step) bool { return s.Caller == caller && s.Query == query }); i >= 0 {
			d.steps[i].Wrong = what
		}
	}
}

// stall lets time pass while nobody moves.
func (d *director) stall(c *caller, length time.Duration, note string) {
	d.steps = append(d.steps, Step{Caller: c.name, Kind: StallStep, Text: note})
	time.Sleep(length)
}

// A goal says whether a step is as far as its caller should go for now.
type goal func(Step) bool

func hasRead(s Step) bool    { return s.Decisive }
func isBlocked(s Step) bool  { return s.WaitsFor != "" }
func hasReply(s Step) bool   { return s.Kind == ReplyStep }
func isAnswered(s Step) bool { return hasReply(s) && outcomeOf(s.Status) != busy }

func hasRun(query string) goal { return func(s Step) bool { return s.Query == query } }
