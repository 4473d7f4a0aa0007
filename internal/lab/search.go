package lab

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/shop/shop/internal/lab/interleave"
	"github.com/shop/shop/internal/lab/scratch"
)

// A run must end before a node's timers fire, or its outcome would depend on the machine.
const (
	maxRunTime     = 2500 * time.Millisecond // a request is answered "busy" after three seconds
	maxPollingTime = 900 * time.Millisecond  // a wait for a lock row is given up after one
)

// An encounter is a few calls that meet over one unit, one order or one phone.
type encounter struct {
	premise string
	call    func(w workload, caller int) call
	alike   bool // the calls differ only in their keys
	// repeats is set if the calls are one request, sent more than once. Each must get the same order.
	repeats bool

	// For the test of the pruning.
	unpruned bool
	observe  func(interleave.Result, interleave.Outcome)
}

// A finding is a search of the real pipeline, with the result of its example.
type finding struct {
	interleave.Result
	example Result
}

// search runs the encounter through every interleaving of its statements, with one
// caller on a node of each contender. With a flawed recipe, it stops at the first fault.
func (l *Lab) search(ctx context.Context, e encounter, contenders ...Contender) (found finding, err error) {
	watcher, err := interleave.NewWatcher(ctx, l.scratch)
	if err != nil {
		return found, err
	}
	tables, err := scratch.Column[string](ctx, l.scratch, "SELECT LOWER(table_name) FROM information_schema.tables WHERE table_schema = DATABASE()")
	if err != nil {
		return found, err
	}
	var results []Result
	search := interleave.Search{
		Watcher: watcher, StopAtFault: !contenders[0].Safe(), Unpruned: e.unpruned, Progress: e.observe,
		Start: func(ctx context.Context) (interleave.Trial, error) {
			t := &trial{encounter: e, tables: tables, timed: !watcher.ByTime, keep: func(r Result) { results = append(results, r) }}
			return t.start(ctx, l, contenders)
		},
	}
	for i, c := range contenders {
		search.Follows = append(search.Follows, e.alike && i > 0 && c == contenders[i-1])
	}
	if found.Result, err = search.Run(ctx); err != nil || ctx.Err() != nil {
		return found, errors.Join(err, ctx.Err())
	}
	if found.Failed == 0 && found.CutShort != "" {
		return found, fmt.Errorf("the search of %s was cut short, as %s", contenders[0].Name, found.CutShort)
	}
	found.example = results[found.Example.Index]
	return found, nil
}

// A trial is one run of an encounter. Its nodes are new, since a node remembers conflicts and refusals.
type trial struct {
	encounter
	tables interleave.Tables
	timed  bool
	keep   func(Result)

	round   *round
	callers []*caller
	began   time.Time
	history history
}

func (t *trial) start(ctx context.Context, l *Lab, contenders []Contender) (run interleave.Trial, err error) {
	first := contenders[0]
	if t.round, err = l.newRound(ctx, first, Settings{Stock: 1, Quantity: 1, SKUs: 1, Buyers: len(contenders)}); err != nil {
		return run, err
	}
	nodes := &cluster{}
	for i, c := range contenders {
		one := &caller{trial: t, call: t.call(t.round.workload, i), idle: map[string]int{}}
		if err := nodes.add(ctx, l, c.forSearch(), one.wraps()...); err != nil {
			return run, errors.Join(err, nodes.close())
		}
		url := nodes.urls[i]
		t.callers = append(t.callers, one)
		run.Sessions = append(run.Sessions, func(s *interleave.Session) error { return one.run(context.WithoutCancel(ctx), s, url) })
	}
	if first.endlessLease != nil {
		run.Sessions = append(run.Sessions, func(s *interleave.Session) error { return t.endLeases(ctx, l, s) })
	}
	t.began = time.Now()
	run.Evaluate, run.Disturbed, run.Close, run.EndsUnaided = t.evaluate, t.disturbed, nodes.close, true
	return run, nil
}

// forSearch takes the clock out of a lease. Its end is then a session of its own, which can come at any moment.
func (c Contender) forSearch() Contender {
	if c.endlessLease != nil {
		strategy := *c.Strategy
		strategy.recipe, c.Strategy = c.endlessLease, &strategy
	}
	return c
}

func (t *trial) endLeases(ctx context.Context, l *Lab, s *interleave.Session) (err error) {
	if !s.Pause() {
		return nil
	}
	locks := t.tables.Set("lab_lock")
	s.Send(interleave.Statement{Access: interleave.Access{Locks: locks, Publishes: locks}}, func() { err = l.queries.LeasesEnd(ctx) })
	t.history.changes.Add(1)
	s.Changed()
	s.Record(Step{Kind: interleave.StallStep, Text: "stalls for longer than its lease, as in a long garbage collection", SQL: "UPDATE lab_lock SET expires_at = NOW(6)"})
	return err
}

func (t *trial) disturbed() bool {
	took := time.Since(t.began)
	return t.timed && (took > maxRunTime || took > maxPollingTime && t.history.mayPoll.Load())
}

// post sends a call as any client would.
func (t *trial) post(ctx context.Context, url string, c call) (status int, body []byte, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url+c.path, strings.NewReader(c.body))
	if err != nil {
		return 0, nil, err
	}
	t.round.setHeaders(c, request.Header.Set)
	reply, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return 0, nil, err
	}
	defer reply.Body.Close()
	body, err = io.ReadAll(reply.Body)
	return reply.StatusCode, body, err
}

func (t *trial) evaluate(ctx context.Context, steps []Step) (outcome interleave.Outcome, err error) {
	first, answersDiffer := t.callers[0].reply, false
	for i, c := range t.callers {
		if t.repeats && i > 0 {
			answersDiffer = answersDiffer || c.reply.status != first.status || c.reply.orderID != first.orderID
			continue
		}
		t.round.recordCall(c.call)
		t.round.recordReply(c.call.subject, c.reply.status, c.reply.body)
	}
	result, err := t.round.result(ctx)
	switch {
	case answersDiffer:
		result.Verdict = "retry answered differently"
	case result.Verdict == Safe && result.Busy > 0:
		result.Verdict = "answered busy"
	}
	if t.keep(result); result.Verdict.Broken() || result.Verdict == Inconclusive && result.Safe {
		outcome.Fault = string(result.Verdict)
	}
	outcome.Contended = slices.ContainsFunc(steps, lostARace)
	outcome.Typical = slices.ContainsFunc(steps, func(s Step) bool { return s.Query == "GuardInsert" && s.Result == duplicateKey }) &&
		slices.ContainsFunc(steps, func(s Step) bool { return s.Query == "GuardListAhead" && s.WaitsFor != "" })
	return outcome, err
}

// lostARace reports whether a write found that another had come first. Taking a lock does not count, though waiting for it does.
func lostARace(s Step) bool {
	return (s.Result == interleave.Changed(0) || s.Result == duplicateKey) && !strings.HasPrefix(s.Query, "Guard") && !strings.Contains(s.Query, "Lock")
}
