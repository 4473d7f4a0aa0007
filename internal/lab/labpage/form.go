package labpage

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/lab"
	"github.com/shop/shop/internal/page"
)

// A visitor's race shares its machine with the demo shop, so it is kept small and short.
var limits = lab.Limits{
	Stock: 10_000, Quantity: 10, Buyers: 5000, Concurrency: 256, Sweep: 5, Nodes: 4, SKUs: 100, Work: 200 * time.Millisecond,
}

const roundLimit = 5 * time.Second

// A form is the choices for a race, as typed.
type form struct {
	Safe, Flawed []choice
	Settings     []setting
	Problem      page.Problem
}

// A choice is a strategy's boxes: one for each of its contenders.
type choice struct {
	*lab.Strategy
	Boxes []box
}

type box struct {
	lab.Contender
	Checked bool
}

type setting struct {
	Name, Label string
	Min, Max    int64 // both 0 for a list
	Value       string
}

func newForm(s *lab.Scenario, values url.Values, problem page.Problem) form {
	f := form{Problem: problem, Settings: []setting{
		{Name: "stock", Label: "Stock", Min: 1, Max: limits.Stock},
		{Name: "buyers", Label: "Buyers", Min: 1, Max: int64(limits.Buyers)},
		{Name: "concurrency", Label: "At once"},
		{Name: "nodes", Label: "Nodes", Min: 1, Max: int64(limits.Nodes)},
		{Name: "skus", Label: s.Words.Targets, Min: 1, Max: int64(limits.SKUs)},
		{Name: "quantity", Label: "Quantity", Min: 1, Max: limits.Quantity},
		{Name: "work", Label: "Work, ms", Max: limits.Work.Milliseconds()},
		{Name: "seed", Label: "Seed", Max: 999_999},
	}}
	f.Settings = slices.DeleteFunc(f.Settings, func(one setting) bool { return slices.Contains(s.Ignores, one.Name) })
	for i := range f.Settings {
		f.Settings[i].Value = values.Get(f.Settings[i].Name)
	}
	for _, strategy := range s.Strategies {
		one := choice{Strategy: strategy}
		for _, c := range s.Contenders() {
			if c.Strategy == strategy {
				one.Boxes = append(one.Boxes, box{c, slices.Contains(values["contender"], c.ID())})
			}
		}
		if strategy.Safe() {
			f.Safe = append(f.Safe, one)
		} else {
			f.Flawed = append(f.Flawed, one)
		}
	}
	return f
}

// defaultPlan is what `shop race` runs when it is given no flags.
func defaultPlan(s *lab.Scenario) lab.Plan {
	plan := lab.Plan{Scenario: s, Contenders: s.Contenders(), RoundLimit: roundLimit}
	if err := kong.ApplyDefaults(&plan.Settings); err != nil {
		panic(err) // a malformed tag
	}
	return plan
}

func valuesOf(plan lab.Plan) url.Values {
	values := url.Values{"scenario": {plan.Scenario.Name}, "concurrency": {strings.Join(strings.Fields(strings.Trim(fmt.Sprint(plan.Concurrency), "[]")), ",")}}
	for name, value := range map[string]int64{
		"stock": plan.Stock, "buyers": int64(plan.Buyers), "nodes": int64(plan.Nodes), "skus": int64(plan.SKUs),
		"quantity": plan.Quantity, "work": plan.Work.Milliseconds(), "seed": int64(plan.Seed),
	} {
		values.Set(name, strconv.FormatInt(value, 10))
	}
	for _, c := range plan.Contenders {
		values.Add("contender", c.ID())
	}
	return values
}

// planOf reads a form. A setting that it leaves out keeps its default.
func planOf(s *lab.Scenario, values url.Values) (plan lab.Plan, err error) {
	plan = defaultPlan(s)
	defaults := valuesOf(plan)
	parse := func(name, text string) int {
		n, failure := strconv.ParseUint(strings.TrimSpace(text), 10, 31)
		if failure != nil && err == nil {
			err = fault.Invalid(name, "must be a whole number, not %.20q", text)
		}
		return int(n)
	}
	text := func(name string) string { return cmp.Or(values.Get(name), defaults.Get(name)) }
	number := func(name string) int { return parse(name, text(name)) }
	plan.Settings = lab.Settings{
		Stock: int64(number("stock")), Buyers: number("buyers"), Nodes: number("nodes"), SKUs: number("skus"),
		Quantity: int64(number("quantity")), Work: time.Duration(number("work")) * time.Millisecond, Seed: uint64(number("seed")),
	}
	for level := range strings.SplitSeq(text("concurrency"), ",") {
		plan.Concurrency = append(plan.Concurrency, parse("concurrency", level))
	}
	plan.Contenders = slices.DeleteFunc(plan.Contenders, func(c lab.Contender) bool { return !slices.Contains(values["contender"], c.ID()) })
	if err == nil && len(plan.Contenders) == 0 {
		err = &fault.Error{Code: fault.InvalidRequest, Field: "contender", Detail: "pick at least one contender"}
	}
	return plan, cmp.Or(err, plan.Check(limits))
}
