package lab

import (
	"context"
	"math/rand/v2"

	"github.com/shop/shop/internal/lab/flawed"
	"github.com/shop/shop/internal/store"
)

// Scenarios lists every scenario, the default first.
var Scenarios = []*Scenario{&oversell, &orderStatus, &sendSMS}

// A Scenario is one of the shop's endpoints, and a way to crowd it.
type Scenario struct {
	Name       string
	Title      string
	Question   string
	Strategies []*Strategy
	Words      Words
	Extra      []Column  // the figures that only this scenario has
	Meanings   []Meaning // of its figures
	Ignores    []string  // the settings that mean nothing here

	endpoint string
	batches  bool
	pool     func(*store.DB) *store.DB // that the endpoint's transactions use
	slots    int                       // how many of them a node runs at once
	reads    []string                  // the queries whose answer the endpoint decides by
	rateOf   outcome                   // the replies that count for speed; "" is all

	describe func(Settings) string
	setUp    func(context.Context, *Lab, Contender, Settings) (workload, error)

	encounter encounter // that Explain searches
}

// Words are what a scenario calls its figures.
type Words struct {
	Stock, Sold, Remaining, Oversold, Rate string
	Caller, Targets                        string
	Call                                   string // the last part of a contender's URL, under Serve
}

// A Meaning explains a word of the results.
type Meaning struct{ Word, Text string }

// A Strategy is a safe strategy or a flawed recipe.
type Strategy struct {
	Name string
	How  string // what it does
	Why  string // one sentence on why its search ends as it does

	recipe       flawed.Recipe // nil for the shop's own strategies
	endlessLease flawed.Recipe // the recipe for searches, if it has a lease
	callers      int           // that its fault needs, if more than two
	blame        blame
}

// Safe reports whether this is one of the shop's own strategies.
func (s *Strategy) Safe() bool { return s.recipe == nil }

// A workload is what a scenario has set up for one round.
type workload interface {
	// call gives the round's call of that index, the same each time.
	call(index int) call
	// count reads the database, and compares it with the replies.
	count(context.Context, tally) (Count, error)
}

// A call is one POST to the API.
type call struct {
	subject
	path, key, body string
}

// A subject is what a call asks for: one of the workload's products, orders or phones, and what to do with it.
type subject struct {
	target int
	verb   string
}

// draw gives the call of that index its own choice among n.
func draw(seed uint64, index, n int) int { return rand.New(rand.NewPCG(seed, uint64(index))).IntN(n) }
