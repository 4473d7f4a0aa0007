package lab

import (
	"slices"
	"testing"
	"time"

	"github.com/shop/shop/internal/audit"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/sms"
	"github.com/shop/shop/internal/stock"
)

func TestSafeStrategiesHold(t *testing.T) {
	t.Parallel()
	withLab(t, func(l *Lab) {
		for _, s := range Scenarios {
			plan := smallPlan(s, Contender.Safe)
			plan.SKUs, plan.Quantity, plan.Stock, plan.Work = 2, 2, 7, time.Millisecond
			for _, r := range race(t, l, plan) {
				want := map[*Scenario]Count{
					&oversell:    {Stock: 14, Sold: 12, Remaining: 2},
					&orderStatus: {Stock: 14, Sold: r.Sold, Remaining: 14 - r.Sold},
					&sendSMS:     {Stock: 2, Sold: 2},
				}[s]
				if r.Count != want || r.Verdict != Safe || !r.Safe {
					t.Errorf("%s, %s: %s, %+v; want %+v", s.Name, r.Contender.ID(), r.Verdict, r.Count, want)
				}
			}
		}
		report, err := audit.Run(t.Context(), l.setupNode.DB)
		if err != nil || !report.OK() || report.Orders == 0 {
			t.Errorf("audit: %+v, %v", report, err)
		}
	})
}

func TestEverySafeStrategyOfTheShopIsRaced(t *testing.T) {
	t.Parallel()
	withLab(t, func(l *Lab) {
		offered, node := map[*Scenario][]string{}, l.setupNode
		for _, s := range stock.Strategies(node.Locker, node.DB) {
			offered[&oversell] = append(offered[&oversell], s.Name)
		}
		for _, s := range order.StatusStrategies(node.Locker, node.DB) {
			offered[&orderStatus] = append(offered[&orderStatus], s.Name)
		}
		for _, s := range sms.SafeStrategies(node.Locker, node.DB) {
			offered[&sendSMS] = append(offered[&sendSMS], s.Name)
		}
		for _, s := range Scenarios {
			for _, strategy := range s.Strategies {
				if slices.Contains(offered[s], strategy.Name) != strategy.Safe() {
					t.Errorf("%s: the shop offers %v, and the lab calls %s safe: %v", s.Name, offered[s], strategy.Name, strategy.Safe())
				}
			}
			for _, name := range offered[s] {
				_, err := s.Strategy("strategy", name)
				must(t, err)
			}
		}
	})
}

// With nothing to race against, a recipe that failed would have a fault that is not its own.
func TestFlawedRecipesFailOnlyForTheirOwnReason(t *testing.T) {
	t.Parallel()
	withLab(t, func(l *Lab) {
		for _, s := range Scenarios {
			alone := smallPlan(s, func(c Contender) bool { return !c.Safe() })
			alone.Concurrency, alone.Nodes, alone.Stock, alone.Buyers = []int{1}, 1, 3, 6
			for _, r := range race(t, l, alone) {
				if r.Strategy != "cas-unchecked" && r.Verdict != NotObserved || r.Safe {
					t.Errorf("%s, %s with one call at a time: %s, %+v", s.Name, r.Strategy, r.Verdict, r.Count)
				}
			}
		}

		oneNode := smallPlan(&oversell, named("mutex"))
		oneNode.Nodes = 1
		if r := race(t, l, oneNode)[0]; r.Verdict != NotObserved || r.Sold != 10 {
			t.Errorf("mutex on one node: %s, %+v", r.Verdict, r.Count)
		}
		// It sells to everybody, and loses no update in doing so.
		if r := race(t, l, smallPlan(&oversell, named("cas-unchecked")))[0]; r.Count != (Count{Stock: 10, Sold: 24, Remaining: -14, Oversold: 14}) {
			t.Errorf("cas-unchecked: %s, %+v", r.Verdict, r.Count)
		}
	})
}

func TestFlawedRecipesAnswerACrowdAndAreNeverCalledSafe(t *testing.T) {
	t.Parallel()
	withLab(t, func(l *Lab) {
		for _, s := range Scenarios {
			for _, r := range race(t, l, smallPlan(s, func(c Contender) bool { return !c.Safe() })) {
				if r.Verdict != NotObserved && !r.Verdict.Broken() || s == &oversell && r.Oversold != r.Sold-10 {
					t.Errorf("%s, %s: %s, %+v", s.Name, r.Strategy, r.Verdict, r.Count)
				}
			}
		}
	})
}

func TestASweepHasARoundForEachConcurrencyAndWorkTakesItsTime(t *testing.T) {
	t.Parallel()
	withLab(t, func(l *Lab) {
		plan := smallPlan(&oversell, named("cas"))
		plan.Concurrency, plan.Buyers, plan.Work = []int{1, 3}, 4, 30*time.Millisecond
		results := race(t, l, plan)
		if results[0].Concurrency != 1 || results[1].Concurrency != 3 || results[0].Retries != 0 || results[0].P50 < 30 {
			t.Errorf("got %+v", results)
		}
	})
}

// The replies here are invented, since no contender tells such lies.
func TestTheCountComparesRepliesWithTheDatabase(t *testing.T) {
	t.Parallel()
	withLab(t, func(l *Lab) {
		for _, test := range []struct {
			scenario *Scenario
			status   int
			want     Verdict
		}{
			{&oversell, 201, "replies disagree"},
			{&oversell, 409, "refused in stock"},
			{&oversell, 500, Inconclusive},
			{&oversell, 503, Inconclusive},
			{&orderStatus, 200, "replies disagree"},
			{&sendSMS, 202, "replies disagree"},
			{&sendSMS, 429, "refused in stock"},
		} {
			plan := smallPlan(test.scenario, named("cas"))
			rnd, err := l.newRound(t.Context(), plan.Contenders[0], plan.Settings)
			must(t, err)
			rnd.recordCall(rnd.call(0))
			rnd.recordReply(rnd.call(0).subject, test.status, nil)
			if r, err := rnd.result(t.Context()); err != nil || r.Verdict != test.want {
				t.Errorf("%s, after a %d that left no row: %s, %v; want %s", test.scenario.Name, test.status, r.Verdict, err, test.want)
			}
		}
	})
}
