package storefront

import (
	"fmt"
	"slices"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/money"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/page"
	"github.com/shop/shop/internal/stock"
)

// An item is a line as a page shows it.
type item struct {
	stock.Offer
	Quantity      int64
	Price, Amount string
	Trouble       string // why it could not be ordered just now
	Fewer, More   int64  // the quantities that the buttons ask for; More is 0 when there can be no more
}

type cartPage struct {
	frame
	Items       []item
	Total       string
	Troubled    bool
	NeedsSignIn bool
}

func (s *Storefront) showCart(v *visit) error { return s.renderCart(v, page.Problem{}) }

func (s *Storefront) renderCart(v *visit, problem page.Problem) error {
	data, err := s.appraise(v, v.cart.lines)
	if err != nil {
		return err
	}
	data.Problem = problem
	v.render("cart", data)
	return nil
}

// appraise prices lines and marks those that the pipeline would refuse. It is
// advice, to spare the shopper a form that is bound to fail.
func (s *Storefront) appraise(v *visit, lines []order.Line) (cartPage, error) {
	offers, err := s.Showcase.Offers(v.ctx, skusOf(lines))
	if err != nil {
		return cartPage{}, err
	}
	data := cartPage{frame: s.frame(v)}
	room := s.mostUnits() - cart{lines: lines}.units()
	var total int64
	for _, line := range lines {
		it := item{Offer: stock.Offer{SKU: line.SKU, Name: line.SKU}, Quantity: line.Quantity, Trouble: "No longer for sale."}
		if offer, ok := offers[line.SKU]; ok && !offer.Hidden {
			line.Price = offer.Price
			it = itemOf(line, offer, data.Currency)
			together := unitsUnderLimit(offer, lines, offers)
			it.Trouble = trouble(offer, line.Quantity, together)
			if offer.Price > (stock.MaxMoney-total)/line.Quantity {
				it.Amount, it.Trouble = "", "This comes to more than one order can."
			} else {
				total += offer.Price * line.Quantity
			}
			if room > 0 && trouble(offer, line.Quantity+1, together+1) == "" {
				it.More = line.Quantity + 1
			}
			data.NeedsSignIn = data.NeedsSignIn || offer.Limit > 0 && data.Phone == ""
		}
		it.Fewer = min(line.Quantity-1, it.Stock)
		data.Items = append(data.Items, it)
	}
	data.Total = data.Currency.Format(total)
	data.Troubled = slices.ContainsFunc(data.Items, func(it item) bool { return it.Trouble != "" })
	return data, nil
}

func itemOf(line order.Line, offer stock.Offer, currency money.Currency) item {
	return item{Offer: offer, Quantity: line.Quantity, Price: currency.Format(line.Price), Amount: currency.Format(line.Price * line.Quantity)}
}

func skusOf(lines []order.Line) []string {
	skus := make([]string, len(lines))
	for i, line := range lines {
		skus[i] = line.SKU
	}
	return skus
}

// unitsUnderLimit counts the units among lines that share an offer's limit.
func unitsUnderLimit(offer stock.Offer, lines []order.Line, offers map[string]stock.Offer) (units int64) {
	if offer.Limit == 0 {
		return 0
	}
	for _, line := range lines {
		if line.SKU == offer.SKU || offer.Group != "" && offers[line.SKU].Group == offer.Group {
			units += line.Quantity
		}
	}
	return units
}

func trouble(offer stock.Offer, quantity, unitsUnderLimit int64) string {
	switch {
	case offer.Upcoming():
		return "Not on sale yet."
	case offer.Stock == 0:
		return "Sold out."
	case offer.Limit > 0 && unitsUnderLimit > offer.Limit:
		return fmt.Sprintf("Limited to %d per customer.", offer.Limit)
	case quantity > offer.Stock:
		return fmt.Sprintf("Only %d left.", offer.Stock)
	default:
		return ""
	}
}

func (s *Storefront) addToCart(v *visit) error {
	sku := v.form("sku")
	quantity, err := parseQuantity(v.form("quantity"), 1)
	if err == nil {
		err = s.put(v, sku, v.cart.quantity(sku)+quantity)
	}
	if err != nil {
		return s.renderProduct(v, sku, page.Explain(v.Context, err))
	}
	page.Redirect(v.Context, "/cart")
	return nil
}

func (s *Storefront) setInCart(v *visit) error {
	quantity, err := parseQuantity(v.form("quantity"), 0)
	if err == nil {
		err = s.put(v, v.form("sku"), quantity)
	}
	if err != nil {
		return s.renderCart(v, page.Explain(v.Context, err))
	}
	page.Redirect(v.Context, "/cart")
	return nil
}

// put sets a product's quantity in the cart. Taking fewer always works.
func (s *Storefront) put(v *visit, sku string, quantity int64) error {
	next := v.cart.with(sku, quantity)
	if quantity > v.cart.quantity(sku) {
		if err := s.checkMore(next, sku); err != nil {
			return err
		}
	}
	v.welcome()
	return v.keep(next)
}

func (s *Storefront) checkMore(c cart, sku string) error {
	offer, listing, err := s.listing(sku)
	if err != nil {
		return err
	}
	var together int64
	for _, sibling := range listing {
		together += c.quantity(sibling.SKU)
	}
	if why := trouble(offer, c.quantity(sku), together); why != "" {
		return fault.New(fault.OutOfStock, "that cannot go in your cart. %s", why)
	}
	return s.checkUnits(c)
}

func (s *Storefront) checkUnits(c cart) error {
	if most := s.mostUnits(); c.units() > most {
		return fault.New(fault.LimitExceeded, "an order can have at most %d items", most)
	}
	return nil
}
