package storefront

import (
	"crypto/rand"
	"encoding/base64"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/page"
	"github.com/shop/shop/internal/stock"
)

var cartCookie = page.Cookie{Name: "shop_cart", Path: "/", Life: 30 * 24 * time.Hour}

const (
	// maxCartBytes leaves room for a reply's other headers in the 4 KiB that nginx allows by default.
	maxCartBytes = 2700
	// maxCookieBytes is the most that a browser keeps.
	maxCookieBytes = 4096
)

const maxCartLines = maxCookieBytes / len("|1.QQ")

// cartKey leaves out what a cookie would drop, since a key that changed could order twice.
var cartKey = regexp.MustCompile(`^[\w-]{1,` + strconv.Itoa(stock.MaxKey) + `}$`)

// A cart lives in a cookie and holds no stock. It needs no signature: it says
// only what the shopper wants, and prices come from the products.
type cart struct {
	// key is the idempotency key of the order that the cart becomes. It stays
	// until then, so however often, from whichever tab and with whatever changes
	// one cart is submitted, it makes one order.
	key   string
	lines []order.Line
}

func (c cart) units() (units int64) {
	for _, line := range c.lines {
		units += line.Quantity
	}
	return units
}

func (c cart) quantity(sku string) int64 {
	if i := c.index(sku); i >= 0 {
		return c.lines[i].Quantity
	}
	return 0
}

func (c cart) index(sku string) int {
	return slices.IndexFunc(c.lines, func(line order.Line) bool { return line.SKU == sku })
}

// with gives the cart that has quantity units of a product.
func (c cart) with(sku string, quantity int64) cart {
	lines := slices.Clone(c.lines)
	switch i := c.index(sku); {
	case i >= 0 && quantity == 0:
		lines = slices.Delete(lines, i, i+1)
	case i >= 0:
		lines[i].Quantity = quantity
	case quantity > 0:
		lines = append(lines, order.Line{SKU: sku, Quantity: quantity})
	}
	if len(c.lines) == 0 {
		return cart{key: rand.Text(), lines: lines}
	}
	return cart{key: c.key, lines: lines}
}

// without gives the new cart of what an order has left over.
func (c cart) without(ordered []order.Line) cart {
	for _, line := range ordered {
		c = c.with(line.SKU, max(0, c.quantity(line.SKU)-line.Quantity))
	}
	return cart{key: rand.Text(), lines: c.lines}
}

// encode writes KEY|QUANTITY.SKU|..., with each SKU in base 64.
func (c cart) encode() string {
	text := []byte(c.key)
	for _, line := range c.lines {
		text = strconv.AppendInt(append(text, '|'), line.Quantity, 10)
		text = base64.RawURLEncoding.AppendEncode(append(text, '.'), []byte(line.SKU))
	}
	return string(text)
}

// decodeCart reads anything that encode cannot have written as an empty cart.
func decodeCart(text string) cart {
	key, lines, ok := strings.Cut(text, "|")
	if !ok || len(text) > maxCookieBytes || !cartKey.MatchString(key) {
		return cart{}
	}
	c := cart{key: key}
	for line := range strings.SplitSeq(lines, "|") {
		units, name, _ := strings.Cut(line, ".")
		quantity, badQuantity := parseQuantity(units, 1)
		sku, badSKU := base64.RawURLEncoding.DecodeString(name)
		if badQuantity != nil || badSKU != nil || stock.CheckSKU("sku", string(sku)) != nil || c.index(string(sku)) >= 0 {
			return cart{}
		}
		c.lines = append(c.lines, order.Line{SKU: string(sku), Quantity: quantity})
	}
	return c
}

func parseQuantity(text string, least int64) (int64, error) {
	quantity, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil || quantity < least || quantity > order.MaxQuantity {
		return 0, fault.Invalid("quantity", "must be a whole number from %d to %d", least, order.MaxQuantity).Worded("cart.bad_quantity", "least", least, "most", order.MaxQuantity)
	}
	return quantity, nil
}

// saveCart stores a cart in the visitor's browser.
func (r *request) saveCart(c cart) {
	if r.cart = c; len(c.lines) == 0 {
		cartCookie.Clear(r.Context)
	} else {
		cartCookie.Set(r.Context, c.encode())
	}
}

// orderOf gives the order that a cart's key has made for the visitor, or nil.
func (s *Storefront) orderOf(r *request, key string) (*order.Order, error) {
	customers, err := r.customers()
	if err != nil {
		return nil, err
	}
	for _, customer := range customers {
		if o, found, err := s.ordered.Load(r.ctx, order.CustomerKey{Customer: customer, Key: key}); err != nil {
			return nil, err
		} else if found {
			return &o, nil
		}
	}
	return nil, nil
}

// settleCart takes out of the cart what was ordered from it by a request whose
// reply never arrived, and gives that order, or nil.
func (s *Storefront) settleCart(r *request) (*order.Order, error) {
	if len(r.cart.lines) == 0 || r.polled() { // a poll must not write over what another tab adds meanwhile
		return nil, nil
	}
	o, err := s.orderOf(r, r.cart.key)
	if o != nil {
		r.saveCart(r.cart.without(o.Lines))
		r.clearDraft()
	}
	return o, err
}
