// Package interleave runs concurrent sessions on a real server in every order of their statements.
//
// A session is a goroutine that stops before each statement. A run lets one go
// on at a time, and then waits until every session has stopped again, has ended,
// or waits for a lock in the server. The search repeats runs from fresh data, and
// keeps a tree of the choices that were made, until none is left to try.
//
// Two rules leave out orders that cannot end differently. Sessions that are alike
// start in order. And of two turns whose [Access] does not conflict, only one
// order is tried (Godefroid's sleep sets).
package interleave

import (
	"cmp"
	"container/heap"
	"context"
	"errors"
	"fmt"
	"slices"
)

// maxMisses is how often a run may fail to reach the point that it set out for.
const maxMisses = 100

// errDisturbed discards a run, which is then tried again.
var errDisturbed = errors.New("a timer may have fired during the run")

// A Trial is one run's sessions, on fresh data.
type Trial struct {
	Sessions []func(*Session) error
	// Evaluate is called once all sessions have ended.
	Evaluate func(context.Context, []Step) (Outcome, error)
	// Disturbed, if set, is asked after each turn whether the run must be discarded.
	Disturbed func() bool
	// EndsUnaided is set if the sessions of a run that is given up end by themselves. Otherwise their statements are killed.
	EndsUnaided bool
	// Close, if set, is called last.
	Close func() error
}

// An Outcome is how one interleaving ended.
type Outcome struct {
	Fault     string   // empty if it passed
	Contended bool     // the sessions got in each other's way, which makes it a better example
	Typical   bool     // they did so in the way that the recipe is known for, which is better still
	Left      []string // the data at its end, in words

	// Set by the search.
	Steps []Step
	Index int // among the outcomes, from 0
}

// A Search says what to run, and how far.
type Search struct {
	Watcher *Watcher
	Start   func(context.Context) (Trial, error)
	// Follows has, for each session that is just like the one before it, true.
	Follows []bool

	Unpruned    bool // try every order, to test the two rules
	StopAtFault bool // runs with the fewest interruptions of a session come first
	Limit       int  // of interleavings; 0 is none
	Progress    func(sofar Result, latest Outcome)
}

// A Result is what a search has found.
type Result struct {
	Schedules int // interleavings that ran to their end
	Failed    int
	Deadlocks int // interleavings with one
	// Example is the shortest interleaving that failed, or else that was typical, or else contended.
	Example Outcome
	// CutShort says why interleavings were left untried. It is empty if none was.
	CutShort string
}

// A point is a state that runs have reached, known by the turns that lead to it.
type point struct {
	parent *point
	via    edge
	depth  int
	// interruptions counts the turns so far that were taken from a session that could have gone on.
	interruptions int
	interrupts    bool // any choice here but the first is such a turn

	untried []int
	// covered are the turns whose every continuation is tried elsewhere.
	covered  []turn
	children map[edge]*point
	misses   int
}

// An edge is a choice with what came of it. One choice can have several: the
// server decides among waiters that are woken together.
type edge struct {
	session int
	state   string
}

type turn struct {
	session int
	access  Access
}

type searcher struct {
	Search
	Result
	root    *point
	pending pointHeap // those with untried choices
}

// Run searches. When ctx ends first, it gives what it has found, as cut short.
func (s Search) Run(ctx context.Context) (Result, error) {
	x := &searcher{Search: s, root: &point{}}
	for target := x.root; target != nil; target = x.nextTarget() {
		switch {
		case s.Limit > 0 && x.Schedules >= s.Limit:
			x.CutShort = fmt.Sprintf("it reached its limit of %d interleavings", s.Limit)
			return x.Result, nil
		case s.StopAtFault && x.Failed > 0:
			x.CutShort = "it stopped at the first fault"
			return x.Result, nil
		}
		if err := x.reach(ctx, target); ctx.Err() != nil {
			x.CutShort = "it was interrupted"
			if errors.Is(ctx.Err(), context.DeadlineExceeded) {
				x.CutShort = "its time ran out"
			}
			return x.Result, nil
		} else if err != nil {
			return x.Result, err
		}
	}
	return x.Result, nil
}

func (x *searcher) nextTarget() *point {
	for len(x.pending) > 0 {
		if p := heap.Pop(&x.pending).(*point); len(p.untried) > 0 {
			return p
		}
	}
	return nil
}

// reach makes one run that sets out for target, and tries a new choice there.
func (x *searcher) reach(ctx context.Context, target *point) error {
	before := len(target.untried)
	err := x.runOnce(ctx, target)
	if err != nil && !errors.Is(err, errDisturbed) {
		return err
	}
	if before > 0 && len(target.untried) == before {
		if target.misses++; target.misses == maxMisses {
			x.CutShort, target.untried = "some runs could not be repeated: they depend on time, on chance, or on a race inside the server", nil
		}
	}
	if before > 0 && len(target.untried) > 0 {
		heap.Push(&x.pending, target)
	}
	return nil
}

func (x *searcher) runOnce(ctx context.Context, target *point) (err error) {
	trial, err := x.Start(ctx)
	if err != nil {
		return err
	}
	r := startRun(ctx, x.Watcher, trial.Sessions)
	defer func() {
		if cleanup := r.close(trial); cleanup != nil {
			err = cleanup
		}
	}()
	if err := r.settle(); err != nil {
		return err
	}
	at := x.root
	if at.children == nil {
		x.open(at, r)
	}
	for path := pathTo(target); ; {
		if r.ended() {
			return x.evaluate(ctx, trial, r)
		}
		onPath := at.depth < len(path) && path[at.depth].parent == at
		if !onPath && len(at.untried) == 0 {
			return nil // all that can follow is covered
		}
		var session int
		if onPath {
			session = path[at.depth].via.session
		} else {
			session = at.untried[0]
		}
		access, err := r.advance(session)
		if err != nil {
			return err
		} else if trial.Disturbed != nil && trial.Disturbed() {
			return errDisturbed
		}
		next, isNew := x.follow(at, turn{session, access}, r)
		if !onPath {
			at.untried, at.covered = at.untried[1:], append(at.covered, turn{session, access})
		}
		if at = next; r.ended() && !isNew {
			return nil
		}
	}
}

func pathTo(p *point) []*point {
	path := make([]*point, p.depth)
	for ; p.parent != nil; p = p.parent {
		path[p.depth-1] = p
	}
	return path
}

// follow gives the point that a turn has led to.
func (x *searcher) follow(from *point, taken turn, r *run) (to *point, isNew bool) {
	via := edge{taken.session, r.state()}
	if known := from.children[via]; known != nil {
		return known, false
	}
	to = &point{parent: from, via: via, depth: from.depth + 1, interruptions: from.interruptions}
	if from.interrupts && taken.session != from.via.session {
		to.interruptions++
	}
	for _, earlier := range from.covered {
		if earlier.session == taken.session {
			break // a second outcome of this choice: the turns after it were tried later
		}
		if !x.Unpruned && !earlier.access.Conflicts(taken.access) {
			to.covered = append(to.covered, earlier)
		}
	}
	from.children[via] = to
	x.open(to, r)
	return to, true
}

// open lists a new point's choices. The session that has just moved comes first, so that timelines switch seldom.
func (x *searcher) open(p *point, r *run) {
	p.children = map[edge]*point{}
	for _, i := range r.ready() {
		waitsForTwin := !x.Unpruned && i < len(x.Follows) && x.Follows[i] && r.sessions[i-1].turns == 0
		switch {
		case waitsForTwin || slices.ContainsFunc(p.covered, func(t turn) bool { return t.session == i }):
		case p.parent != nil && i == p.via.session:
			p.untried, p.interrupts = slices.Insert(p.untried, 0, i), true
		default:
			p.untried = append(p.untried, i)
		}
	}
	if len(p.untried) > 0 {
		heap.Push(&x.pending, p)
	}
}

func (x *searcher) evaluate(ctx context.Context, trial Trial, r *run) error {
	outcome, err := trial.Evaluate(ctx, r.steps)
	if err != nil {
		return err
	}
	outcome.Steps, outcome.Index = r.steps, x.Schedules
	outcome.Contended = outcome.Contended || slices.ContainsFunc(r.steps, func(s Step) bool { return s.WaitsFor != "" })
	x.Schedules++
	if outcome.Fault != "" {
		x.Failed++
	}
	if slices.ContainsFunc(r.steps, func(s Step) bool { return s.Deadlock }) {
		x.Deadlocks++
	}
	if x.Schedules == 1 || compareExamples(outcome, x.Example) < 0 {
		x.Example = outcome
	}
	if x.Progress != nil {
		x.Progress(x.Result, outcome)
	}
	return nil
}

func compareExamples(a, b Outcome) int {
	rank := func(o Outcome) int { return slices.Index([]bool{o.Fault != "", o.Typical, o.Contended, true}, true) }
	return cmp.Or(rank(a)-rank(b), len(a.Steps)-len(b.Steps), switches(a.Steps)-switches(b.Steps))
}

// A pointHeap gives first the point whose next run has the fewest interruptions. Most faults need only one or two.
type pointHeap []*point

func (p *point) cost() int {
	if p.interrupts {
		return p.interruptions + 1
	}
	return p.interruptions
}

func (h pointHeap) Len() int      { return len(h) }
func (h pointHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *pointHeap) Push(p any)   { *h = append(*h, p.(*point)) }

func (h pointHeap) Less(i, j int) bool {
	return cmp.Or(h[i].cost()-h[j].cost(), h[i].depth-h[j].depth) < 0
}

func (h *pointHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
