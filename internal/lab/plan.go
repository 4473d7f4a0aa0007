package lab

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/shop/shop/internal/english"
	"github.com/shop/shop/internal/fault"
)

// Settings shape a race. Their tags make the flags of `shop race`.
type Settings struct {
	Stock       int64         `default:"50" json:"stock" help:"Units of each product."`
	Buyers      int           `default:"100" json:"buyers" help:"Calls to each contender."`
	Concurrency []int         `default:"16" json:"concurrency" placeholder:"16" help:"Calls at once. A list, such as 1,4,16,64, makes a sweep."`
	Nodes       int           `default:"2" json:"nodes" help:"Independent nodes on the one database."`
	SKUs        int           `default:"1" json:"skus" name:"skus" help:"Products that the buyers choose from; for sms, phones."`
	Quantity    int64         `default:"1" json:"quantity" help:"Units in each order."`
	Work        time.Duration `default:"0s" json:"work_ns" help:"Time that each transaction spends between its read and its write."`
	Seed        uint64        `default:"1" json:"seed" help:"Decides who asks for what. The timing is the machine's."`
}

// Limits are the most that each setting may be.
type Limits struct {
	Stock, Quantity                         int64
	Buyers, Concurrency, Sweep, Nodes, SKUs int
	Work                                    time.Duration
}

// Widest is what the lab can run. Work stays below the second for which a lock is waited for.
var Widest = Limits{
	Stock: 1_000_000_000, Quantity: 1000, Buyers: 1_000_000, Concurrency: 1024, Sweep: 12, Nodes: 8, SKUs: phonesPerContender,
	Work: 500 * time.Millisecond,
}

// Check refuses settings that are out of bounds.
func (s Settings) Check(most Limits) error {
	for _, level := range s.Concurrency {
		if err := fault.CheckRange("concurrency", int64(level), 1, int64(most.Concurrency)); err != nil {
			return err
		}
	}
	if len(s.Concurrency) == 0 || len(s.Concurrency) > most.Sweep {
		return fault.Invalid("concurrency", "must list 1 to %d numbers", most.Sweep)
	}
	if s.Work < 0 || s.Work > most.Work {
		return fault.Invalid("work", "must be from 0 to %v, not %v", most.Work, s.Work)
	}
	return cmp.Or(
		fault.CheckRange("stock", s.Stock, 1, most.Stock),
		fault.CheckRange("buyers", int64(s.Buyers), 1, int64(most.Buyers)),
		fault.CheckRange("nodes", int64(s.Nodes), 1, int64(most.Nodes)),
		fault.CheckRange("skus", int64(s.SKUs), 1, int64(most.SKUs)),
		fault.CheckRange("quantity", s.Quantity, 1, min(most.Quantity, s.Stock)),
	)
}

// A Contender is a strategy with batching on or off.
type Contender struct {
	*Strategy
	Scenario *Scenario
	Batched  bool
}

// ID names the contender within its scenario.
func (c Contender) ID() string {
	if c.Batched {
		return c.Name + "-batched"
	}
	return c.Name
}

// CanBatch reports whether the strategy runs both with batching and without.
func (c Contender) CanBatch() bool { return c.Safe() && c.Scenario.batches }

// Label names the contender for people.
func (c Contender) Label() string {
	if c.Batched {
		return c.Name + ", batched"
	}
	return c.Name
}

// Contenders lists the safe strategies unbatched, then batched, and then the flawed recipes.
func (s *Scenario) Contenders() []Contender {
	var plain, batched, flawed []Contender
	for _, strategy := range s.Strategies {
		if !strategy.Safe() {
			flawed = append(flawed, Contender{strategy, s, false})
			continue
		}
		plain = append(plain, Contender{strategy, s, false})
		if s.batches {
			batched = append(batched, Contender{strategy, s, true})
		}
	}
	return slices.Concat(plain, batched, flawed)
}

// Strategy finds one of the scenario's strategies. A refusal blames field.
func (s *Scenario) Strategy(field, name string) (*Strategy, error) {
	return find(field, name, s.Strategies, func(s *Strategy) string { return s.Name })
}

// FindScenario finds a scenario.
func FindScenario(name string) (*Scenario, error) {
	return find("scenario", name, Scenarios, func(s *Scenario) string { return s.Name })
}

func find[T any](field, name string, choices []T, nameOf func(T) string) (none T, err error) {
	names := make([]string, len(choices))
	for i, choice := range choices {
		if names[i] = nameOf(choice); names[i] == name {
			return choice, nil
		}
	}
	return none, fault.Invalid(field, "must be one of %s, not %.64q", strings.Join(names, ", "), name)
}

// A Plan is a race: each contender has a round at each concurrency.
type Plan struct {
	Scenario   *Scenario
	Contenders []Contender
	Settings
	RoundLimit time.Duration // after which a round sends no more calls; 0 is none
}

// Rounds is how many results the race will have.
func (p Plan) Rounds() int { return len(p.Contenders) * len(p.Concurrency) }

// Sweep reports whether the race tries more than one concurrency.
func (p Plan) Sweep() bool { return len(p.Concurrency) > 1 }

// String says what is raced for, and how.
func (p Plan) String() string {
	levels := make([]string, len(p.Concurrency))
	for i, level := range p.Concurrency {
		levels[i] = english.Number(level)
	}
	text := p.Scenario.describe(p.Settings) + ", " + strings.Join(levels, " / ") + " at a time, through " + english.Count(p.Nodes, "node")
	if p.Work > 0 {
		text += ", with " + p.Work.String() + " of work in each transaction"
	}
	return text
}
