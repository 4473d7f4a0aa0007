package storefront

import (
	"strconv"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/lang"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/page"
	"github.com/shop/shop/internal/stock"
)

// An item is a line as a page shows it.
type item struct {
	catalog.Offer
	Quantity      int64
	Price, Amount string
	Preorder      bool   // it waits for a delivery, on ExpectedOn if that is set
	Problem       string // why it could not be ordered just now
	Most          int64  // with a Problem: the smaller quantity that would mend it, or 0
	Fewer, More   int64  // the quantities that the buttons ask for; More is 0 when there can be no more
}

type cartPage struct {
	frame
	Items       []item
	Total       string
	RawTotal    string // in the currency's smallest unit, for the checkout form
	HasProblems bool
	NeedsSignIn bool
}

func (s *Storefront) showCart(r *request) error {
	if led, err := s.leadToOrder(r); led || err != nil {
		return err
	}
	return s.renderCart(r, page.Problem{})
}

// leadToOrder redirects to the order that the cart has already made, if there is one.
func (s *Storefront) leadToOrder(r *request) (bool, error) {
	o, err := s.settleCart(r)
	if o != nil {
		page.Redirect(r.Context, "/orders/"+o.ID)
	}
	return o != nil, err
}

func (s *Storefront) renderCart(r *request, problem page.Problem) error {
	data, err := s.reviewCart(r, r.cart.lines)
	if err != nil {
		return err
	}
	data.Problem = problem
	r.render("cart", data)
	return nil
}

// reviewCart prices lines and marks those that the pipeline would refuse. It is
// advice, to spare the shopper a form that is bound to fail.
func (s *Storefront) reviewCart(r *request, lines []order.Line) (cartPage, error) {
	offers, err := s.Catalog.Offers(r.ctx, order.SKUs(lines))
	if err != nil {
		return cartPage{}, err
	}
	phone, err := r.signedIn()
	if err != nil {
		return cartPage{}, err
	}
	data := cartPage{frame: s.frame(r)}
	room := s.mostUnits() - cart{lines: lines}.units()
	terms := func(sku string) (stock.Terms, bool) { offer, ok := offers[sku]; return offer.Terms, ok }
	var total int64
	for line, check := range order.CheckLines(lines, terms, order.Buyer{Storefront: true, Guest: phone == ""}) {
		it := item{Offer: catalog.Offer{SKU: line.SKU, Name: line.SKU}, Quantity: line.Quantity}
		if !check.Obstacles.Has(order.NotSold) {
			line.Price = check.Price
			it = data.itemOf(line, offers[line.SKU])
			it.Preorder = check.IsPreorder(line.Quantity) && !check.Obstacles.Has(order.NotEnoughStock)
		}
		if check.Obstacles.Has(order.TotalTooLarge) {
			it.Amount = ""
		}
		it.Problem, it.Fewer = lineProblem(r.lang, check), min(line.Quantity-1, check.Available())
		if it.Problem == "" && check.Obstacles.Has(order.NeedsSignIn) && !data.CanSignIn {
			it.Problem = r.lang.Text("line.no_sign_in")
		} else if check.Obstacles.Has(order.OverLimit|order.NotEnoughStock) && !check.Obstacles.Has(order.NotYetOnSale) {
			it.Most = check.Most
		}
		if room > 0 && it.Problem == "" && line.Quantity < check.Most {
			it.More = line.Quantity + 1
		}
		data.Items, total = append(data.Items, it), check.Total
		data.HasProblems = data.HasProblems || it.Problem != ""
		data.NeedsSignIn = data.NeedsSignIn || check.Obstacles.Has(order.NeedsSignIn)
	}
	data.Total, data.RawTotal = data.money(total), strconv.FormatInt(total, 10)
	return data, nil
}

// lineProblem tells the shopper why a line cannot be ordered. It ignores a missing sign-in, which checkout asks for.
func lineProblem(l *lang.Language, check order.LineCheck) string {
	switch found := check.Obstacles; {
	case found.Has(order.NotSold):
		return l.Text("line.not_sold")
	case found.Has(order.TotalTooLarge):
		return l.Text("line.too_large")
	case found.Has(order.NotYetOnSale):
		return l.Text("line.not_yet")
	case found.Has(order.NotEnoughStock) && check.Stock == 0:
		return l.Text("line.sold_out")
	case found.Has(order.OverLimit):
		return l.Text("product.limit", "limit", check.Limit)
	case found.Has(order.NotEnoughStock):
		return l.Text("line.left", "stock", check.Stock)
	default:
		return ""
	}
}

func (f frame) itemOf(line order.Line, offer catalog.Offer) item {
	return item{Offer: offer, Quantity: line.Quantity, Price: f.money(line.Price), Amount: f.money(line.Price * line.Quantity)}
}

func (s *Storefront) addToCart(r *request) error {
	sku := r.form("sku")
	quantity, err := parseQuantity(r.form("quantity"), 1)
	if err == nil {
		err = s.setQuantity(r, sku, r.cart.quantity(sku)+quantity)
	}
	if err != nil {
		return s.renderProduct(r, sku, r.explain(err))
	}
	page.Redirect(r.Context, "/cart")
	return nil
}

func (s *Storefront) setInCart(r *request) error {
	quantity, err := parseQuantity(r.form("quantity"), 0)
	if err == nil {
		err = s.setQuantity(r, r.form("sku"), quantity)
	}
	if err != nil {
		return s.renderCart(r, r.explain(err))
	}
	page.Redirect(r.Context, "/cart")
	return nil
}

// setQuantity sets a product's quantity in the cart. Taking fewer always works.
func (s *Storefront) setQuantity(r *request, sku string, quantity int64) error {
	next := r.cart.with(sku, quantity)
	if quantity > r.cart.quantity(sku) {
		if err := s.checkMore(r, next, sku); err != nil {
			return err
		}
	}
	r.ensureGuest()
	r.saveCart(next)
	return nil
}

func (s *Storefront) checkMore(r *request, c cart, sku string) error {
	_, listing, err := s.listing(r.ctx, sku)
	if err != nil {
		return err
	}
	// Only the product's own group bears on its line.
	terms := func(sku string) (stock.Terms, bool) { offer, ok := listing.Find(sku); return offer.Terms, ok }
	for line, check := range order.CheckLines(c.lines, terms, order.Buyer{Storefront: true}) {
		if why := lineProblem(r.lang, check); line.SKU == sku && why != "" {
			return lang.Refusal(fault.OutOfStock, "cart.cannot_add", "reason", why)
		}
	}
	return s.checkRoom(c)
}

// checkRoom refuses a cart that has grown too large.
func (s *Storefront) checkRoom(c cart) error {
	if len(c.encode()) > maxCartBytes {
		return lang.Refusal(fault.LimitExceeded, "cart.full")
	}
	return s.checkUnits(c)
}

func (s *Storefront) checkUnits(c cart) error {
	if most := s.mostUnits(); c.units() > most {
		return lang.Refusal(fault.LimitExceeded, "cart.most_units", "most", most)
	}
	return nil
}
