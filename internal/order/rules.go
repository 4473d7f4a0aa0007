package order

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/pricing"
	"github.com/shop/shop/internal/stock"
)

// Obstacles are the rules of a sale that a line breaks.
type Obstacles uint8

// The obstacles.
const (
	NotSold Obstacles = 1 << iota // there is no such product, or it is hidden from this buyer
	NeedsSignIn
	NotYetOnSale
	TotalTooLarge
	OverLimit
	NotEnoughStock

	everyObstacle = ^Obstacles(0)
)

// obstaclesFor gives those that hold a buyer back. A merchant who orders by hand is bound only by what exists.
func obstaclesFor(byHand bool) Obstacles {
	if byHand {
		return everyObstacle &^ (NotYetOnSale | OverLimit)
	}
	return everyObstacle
}

// Has reports whether o includes any of others.
func (o Obstacles) Has(others Obstacles) bool { return o&others != 0 }

// A Buyer is who wants some lines. Outside the pipeline, their earlier orders are not counted.
type Buyer struct {
	Storefront, Guest bool // as in Request

	has func(scope) int64 // the units of their earlier orders; it is asked only about a scope with a limit
}

// A LineCheck is how one line stands under the rules of a sale.
type LineCheck struct {
	stock.Terms
	Obstacles Obstacles
	Most      int64 // the largest quantity that the stock and the limit allow, beside the other lines
	Total     int64 // of the lines so far that have a price
}

// A LimitError is the cause of a refusal for a limit per customer.
type LimitError struct {
	SKU  string
	Most int64 // as in LineCheck, with the customer's earlier orders counted
}

func (e *LimitError) Error() string { return fmt.Sprintf("at most %d more of %q", e.Most, e.SKU) }

// CheckLines applies the rules of a sale to each line. The pipeline decides by it,
// and the cart page advises by it. terms reports whether a product exists.
func CheckLines(lines []Line, terms func(sku string) (stock.Terms, bool), buyer Buyer) iter.Seq2[Line, LineCheck] {
	return func(yield func(Line, LineCheck) bool) {
		towardsLimit := map[scope]int64{}
		for _, line := range lines {
			if t, _ := terms(line.SKU); t.Limit > 0 {
				s := scopeOf(t.Group, line.SKU)
				if _, seen := towardsLimit[s]; !seen && buyer.has != nil {
					towardsLimit[s] = buyer.has(s)
				}
				towardsLimit[s] += line.Quantity
			}
		}
		var total int64
		for _, line := range lines {
			check := LineCheck{Obstacles: NotSold, Total: total}
			if t, exists := terms(line.SKU); exists && (!t.Hidden || !buyer.Storefront) {
				check = checkLine(line, t, buyer.Guest, towardsLimit[scopeOf(t.Group, line.SKU)], total)
			}
			if total = check.Total; !yield(line, check) {
				return
			}
		}
	}
}

// checkLine is given the units that would count towards the line's limit, its own included.
func checkLine(line Line, t stock.Terms, guest bool, towardsLimit, total int64) LineCheck {
	check := LineCheck{Terms: t, Most: t.Available(), Total: total}
	if t.Limit > 0 {
		check.Most = min(check.Most, max(0, t.Limit-towardsLimit+line.Quantity))
		if towardsLimit > t.Limit {
			check.Obstacles |= OverLimit
		}
		if guest {
			check.Obstacles |= NeedsSignIn
		}
	}
	if t.Upcoming() {
		check.Obstacles |= NotYetOnSale
	}
	if line.Quantity > t.Available() {
		check.Obstacles |= NotEnoughStock
	}
	if line.OwnPrice {
		t.Price = line.Price
	}
	if t.Price > (pricing.MaxTotal-total)/line.Quantity {
		check.Obstacles |= TotalTooLarge
	} else {
		check.Total += t.Price * line.Quantity
	}
	return check
}

// checkSale refuses lines for the first of the obstacles that apply.
func checkSale(ledger *stock.Ledger, lines []Line, buyer Buyer, apply Obstacles) (refusal *fault.Error) {
	var unknown []string
	var overLimit *fault.Error
	var short []fault.Shortage
	for line, check := range CheckLines(lines, ledger.Terms, buyer) {
		switch found := check.Obstacles & apply; {
		case found.Has(NotSold):
			unknown = append(unknown, line.SKU)
		case refusal != nil:
		case found.Has(NeedsSignIn):
			refusal = fault.New(fault.Unauthorized, "%q is limited per customer; sign in to buy it", line.SKU)
		case found.Has(NotYetOnSale):
			refusal = fault.New(fault.NotOnSale, "%q goes on sale at %s; order it then", line.SKU, check.OpensAt.Format(time.RFC3339))
		case found.Has(TotalTooLarge):
			refusal = pricing.ErrTooLarge
		case found.Has(OverLimit) && overLimit == nil:
			overLimit = &fault.Error{Code: fault.LimitExceeded, Field: "lines", Cause: &LimitError{line.SKU, check.Most}, Detail: fmt.Sprintf(
				"%q is limited to %d per customer, and this customer has %d already; order fewer",
				line.SKU, check.Limit, buyer.has(scopeOf(check.Group, line.SKU)))}
		case found.Has(NotEnoughStock):
			short = append(short, fault.Shortage{SKU: line.SKU, Requested: line.Quantity, Available: check.Stock})
		}
	}
	switch {
	case unknown != nil:
		return errUnknown(unknown)
	case refusal != nil || overLimit != nil:
		return cmp.Or(refusal, overLimit)
	case short != nil:
		for _, s := range short {
			ledger.Account(s.SKU).RecordRefusal(s.Requested)
		}
		return stock.OutOfStock(short)
	}
	return nil
}

func errUnknown(skus []string) *fault.Error {
	const shown = 10
	if len(skus) > shown {
		skus = append(slices.Clip(skus[:shown]), "…")
	}
	return &fault.Error{
		Code: fault.UnknownSKU, Field: "lines",
		Detail: `lines name a sku that no product has: "` + strings.Join(skus, `", "`) + `"; SKUs are compared exactly`,
	}
}
