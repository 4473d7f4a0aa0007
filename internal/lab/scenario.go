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
	Extra      []Column // the figures that only this scenario has
	Ignores    []string // the knobs that mean nothing here

	endpoint string
	batches  bool
	pool     func(*store.DB) *store.DB // that the endpoint's transactions use
	slots    int                       // how many of them a node runs at once
	reads    []string                  // the queries whose answer the endpoint decides by
	rateOf   outcome                   // the replies that count for speed; "" is all

	describe func(Knobs) string
	setUp    func(context.Context, *Lab, Contender, Knobs) (course, error)

	// The stage for Explain: what the callers are, and what each of them asks.
	premise string
	cast    func(c course, caller int) call
}

// Words are what a scenario calls its figures.
type Words struct {
	Stock, Sold, Remaining, Oversold, Rate string
	Caller, Targets                        string
	Call                                   string // the last part of a contender's URL, under Serve
}

// A Strategy is a safe strategy or a flawed recipe, with the attack that tests it.
type Strategy struct {
	Name string
	How  string // what it does
	Why  string // one sentence on how the attack ends

	recipe  flawed.Recipe // nil for the shop's own strategies
	callers int
	attack  attack
}

// Safe reports whether this is one of the shop's own strategies.
func (s *Strategy) Safe() bool { return s.recipe == nil }

// A course is what a scenario has set up for one heat.
type course interface {
	// call gives the heat's call of that index, the same each time.
	call(index int) call
	// count reads the database, and compares it with the replies.
	count(context.Context, tally) (Count, error)
}

// A call is one POST to the API.
type call struct {
	aim
	path, key, body string
}

// An aim is what a call asks for: one of the course's products, orders or phones, and what to do with it.
type aim struct {
	target int
	verb   string
}

// draw gives the call of that index its own choice among n.
func draw(seed uint64, index, n int) int { return rand.New(rand.NewPCG(seed, uint64(index))).IntN(n) }
