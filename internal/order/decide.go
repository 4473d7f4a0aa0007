package order

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/stock"
	"github.com/shop/shop/internal/store"
)

// A sale is one attempt at a batch of placements. A retry starts a new one.
type sale struct {
	tx      *store.Tx
	ledger  *stock.Ledger
	buyers  buyers
	keys    usedKeys
	hold    time.Duration
	refused bool // some placement was
}

// decide grants or refuses each placement in order of arrival, in memory.
//
// Keys are looked up after products and buyers are read. The other way round, a
// retry could miss its own order, and then be refused for the stock that it took.
func (s *sale) decide(ctx context.Context, batch []*placement, lookFirst bool) error {
	for _, one := range batch {
		s.buyers.want(s.ledger, one.Customer, one.Lines, one.HoldCaps)
	}
	if err := s.buyers.load(ctx, s.tx, s.ledger); err != nil {
		return err
	}
	if lookFirst {
		if err := s.keys.load(ctx, s.tx, batch); err != nil {
			return err
		}
	}
	var refused []*placement
	for _, one := range batch {
		if s.keys.answer(one) {
			continue
		}
		one.result = Placed{}
		if one.err = s.grant(one); one.err != nil {
			refused = append(refused, one)
		} else {
			s.keys.add(one)
		}
	}
	if s.refused = len(refused) > 0; s.refused && s.ledger.Guessed {
		return store.ErrAgain // and read: only that can justify a refusal
	}
	if lookFirst || !s.refused {
		return nil
	}
	// A refused request writes nothing, so no index would notice that it is a retry.
	earlier := newUsedKeys(0)
	err := earlier.load(ctx, s.tx, refused)
	for _, one := range refused {
		earlier.answer(one)
	}
	return err
}

func (s *sale) grant(one *placement) error {
	total, err := s.price(one)
	if err != nil {
		return err
	}
	if err := checkAvailable(s.ledger, &s.buyers, one.Customer, one.Lines); err != nil {
		return err
	}
	if err := s.buyers.checkHolds(one.HoldCaps); err != nil {
		return err
	}
	one.result.Order = Order{
		ID: one.id, Status: Pending, Customer: one.Customer, Lines: one.Lines, Total: total, Contact: one.Contact, Reference: one.Reference,
		CreatedAt: s.ledger.Now, ExpiresAt: s.ledger.Now.Add(cmp.Or(one.Hold, s.hold)), Version: 1,
	}
	take.apply(s.ledger, &one.result.Order, "")
	s.buyers.add(s.ledger, &one.result.Order, one.HoldCaps)
	return nil
}

// price fills in the lines' prices, and refuses what is not for sale.
func (s *sale) price(one *placement) (total int64, err error) {
	var unknown []string
	for i := range one.Lines {
		line := &one.Lines[i]
		account := s.ledger.Account(line.SKU)
		switch {
		case account == nil || account.Hidden && one.Storefront:
			unknown = append(unknown, line.SKU)
		case err != nil:
		case account.LimitPerCustomer > 0 && one.Guest:
			err = fault.New(fault.Unauthorized, "%q is limited per customer; sign in to buy it", line.SKU)
		case account.SaleStartsAt.After(s.ledger.Now):
			err = fault.New(fault.NotOnSale, "%q goes on sale at %s; order it then", line.SKU, account.SaleStartsAt.Format(time.RFC3339))
		case account.Price > (stock.MaxMoney-total)/line.Quantity:
			err = fault.Invalid("lines", "make a total past %d; order a smaller quantity", int64(stock.MaxMoney))
		default:
			line.Price = account.Price
			total += line.Price * line.Quantity
		}
	}
	if unknown != nil {
		return 0, errUnknown(unknown)
	}
	return total, err
}

func errUnknown(skus []string) error {
	const shown = 10
	if len(skus) > shown {
		skus = append(slices.Clip(skus[:shown]), "…")
	}
	return &fault.Error{
		Code: fault.UnknownSKU, Field: "lines",
		Detail: `lines name a sku that no product has: "` + strings.Join(skus, `", "`) + `"; SKUs are compared exactly`,
	}
}

// checkAvailable refuses lines that the stock or the customer's limit does not allow.
func checkAvailable(ledger *stock.Ledger, b *buyers, customer string, lines []Line) error {
	if err := b.checkLimits(ledger, customer, lines); err != nil {
		return err
	}
	var short []fault.Shortage
	for _, line := range lines {
		if account := ledger.Account(line.SKU); !account.Has(line.Quantity) {
			short = append(short, fault.Shortage{SKU: line.SKU, Requested: line.Quantity, Available: account.Stock})
		}
	}
	if short != nil {
		return stock.OutOfStock(short)
	}
	return nil
}
