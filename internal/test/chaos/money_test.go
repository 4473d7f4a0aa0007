package chaos

import (
	"context"
	"crypto/rand"
	"database/sql"
	"io"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/auth"
	"github.com/shop/shop/internal/test/fakestripe"
	"github.com/shop/shop/internal/test/shoptest"
)

// A payment is money that a buyer paid at Stripe.
type payment struct {
	id     string
	amount int64
	extra  bool // it was a second one, or for an earlier total, so all of it must come back
}

func (e *entry) extraPaid() (sum int64) {
	for _, p := range e.payments {
		if p.extra {
			sum += p.amount
		}
	}
	return sum
}

// A payer is a guest of the storefront, with one order.
type payer struct {
	shopper
	*entry
	cookie string
}

// buyAtStripe pays for an order on Stripe's page: in time, too late, twice, by a slow method, or for a total that has changed.
func (s shopper) buyAtStripe() {
	sku := pick(s.random, otherSKUs)
	p, ok := s.newPayer(pick(s.random, []string{scarce, hot, sku, sku}), sku, sku)
	if !ok {
		return
	}
	switch roll := s.random.IntN(100); {
	case roll < 5: // gives up, and leaves the page open
		s.take(p.entry, "cancel")
	case roll < 15:
		if s.take(p.entry, "cancel") {
			p.pay(false)
		}
	case roll < 30:
		if p.order.HoldSeconds = new(int64(1)); s.edit(p.entry, api.OrderEdit{HoldSeconds: p.order.HoldSeconds}) {
			time.Sleep(time.Second + time.Duration(s.random.IntN(500))*time.Millisecond)
			p.pay(false)
		}
	case roll < 40:
		if s.take(p.entry, "pay") {
			p.pay(true)
		}
	case roll < 50:
		dearer := append(slices.Clone(p.order.Lines), api.NewLine{SKU: sku, Quantity: 1})
		if s.edit(p.entry, api.OrderEdit{Lines: &dearer}) {
			p.setLines(dearer)
			p.pay(true)
			_ = p.openPage() && p.pay(false)
		}
	case roll < 60:
		if p.pay(false) && p.refundInDashboard() {
			s.fulfil(p.entry)
		}
	case roll < 70:
		if p.payByDebit() {
			s.fulfil(p.entry)
		}
	default:
		if p.pay(false) {
			s.fulfil(p.entry)
		}
	}
}

// newPayer places a guest's order, and takes them to Stripe's page.
func (s shopper) newPayer(skus ...string) (p payer, ok bool) {
	p = payer{shopper: s, cookie: rand.Text()}
	p.entry, ok = s.buy(s.cart(auth.GuestCustomer(p.cookie), skus...))
	return p, ok && p.openPage()
}

// visit asks any node for a page below the order's, and says where the shop sends the browser next.
func (p payer) visit(method, below string) (next string) {
	shop := pick(p.random, p.nodes).client.Load()
	ctx, cancel := context.WithTimeout(p.t.Context(), 4*time.Second)
	defer cancel()
	request, _ := http.NewRequestWithContext(ctx, method, shop.URL+"/orders/"+p.id()+below, nil)
	request.AddCookie(&http.Cookie{Name: "shop_guest", Value: p.cookie})
	response, err := shop.HTTP.Transport.RoundTrip(request)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body)
	if response.StatusCode >= 400 && response.StatusCode != http.StatusServiceUnavailable {
		p.note(wrongAnswer, "%s %s: %s", method, request.URL.Path, response.Status)
	}
	_, refresh, _ := strings.Cut(response.Header.Get("Refresh"), "url=")
	return response.Header.Get("Location") + refresh
}

// openPage presses Pay and waits for a new page at Stripe. After any trouble it presses again.
func (p payer) openPage() bool {
	var next string
	opened := p.await(p.retryFor, func() bool {
		if strings.Contains(next, "/paying") {
			next = p.visit("GET", "/paying")
		} else {
			next = p.visit("POST", "/pay")
		}
		return strings.HasPrefix(next, p.stripe.URL) && !slices.Contains(p.pages, path.Base(next))
	})
	if opened {
		p.pages = append(p.pages, path.Base(next))
	} else {
		p.note(leftUnknown, "Pay never led to Stripe for order %s", p.id())
	}
	return opened
}

// pay pays on the latest page, unless the shop has closed it. It reports whether the order is paid once the shop has dealt with the money.
func (p payer) pay(extra bool) bool {
	page := p.pages[len(p.pages)-1]
	id := p.stripe.Pay(page)
	if id == "" {
		if !extra && p.status == "pending" && p.order.HoldSeconds == nil {
			p.note(wrongAnswer, "the page of order %s was closed while it could be paid", p.id())
		}
		return false
	}
	return p.follow(page, id, extra)
}

// payByDebit pays by a method whose money comes later. If it bounces, the buyer pays by card on a new page.
func (p payer) payByDebit() bool {
	page, honoured := p.pages[0], p.random.IntN(2) == 0
	id := p.stripe.PayDelayed(page)
	if id == "" {
		return p.pay(false) // which notes that the page is closed
	}
	time.Sleep(time.Duration(p.random.IntN(500)) * time.Millisecond)
	if p.stripe.Resolve(page, honoured); honoured {
		return p.follow(page, id, false)
	}
	return p.openPage() && p.pay(false)
}

// follow notes money that Stripe has taken, and waits until the shop has dealt with it.
func (p payer) follow(page, id string, extra bool) bool {
	sessions := p.stripe.Sessions(p.id())
	paid := sessions[slices.IndexFunc(sessions, func(s fakestripe.Session) bool { return s.ID == page })]
	p.payments = append(p.payments, payment{id, paid.Amount, extra})
	p.count("payments at Stripe")
	if p.random.IntN(2) == 0 { // the others close the tab
		p.visit("GET", "/return")
	}
	if !p.watchOrder(func(o api.Order) bool {
		return timesPaid(o, id) > 0 && !o.NeedsRefund && !o.DoublePayment && !o.WrongPayment
	}) {
		return false // checkMoney finds what is amiss
	}
	if tooLate := p.status == "refunded"; tooLate {
		p.refundAll()
	}
	if extra || p.status == "refunded" {
		p.count("payments that the shop had to return")
	}
	return p.status == "paid"
}

func timesPaid(o api.Order, paymentID string) (n int) {
	for _, recorded := range o.Payments {
		if recorded.Reference == paymentID {
			n++
		}
	}
	return n
}

// refundInDashboard is the merchant returning a little at Stripe itself.
func (p payer) refundInDashboard() bool {
	p.stripe.RefundInDashboard(p.payments[0].id, goodwill)
	p.refunded += goodwill
	p.count("refunds in Stripe's dashboard")
	return p.watchOrder(func(o api.Order) bool { return o.Refunded > 0 })
}

func (p payer) watchOrder(until func(api.Order) bool) bool {
	return p.await(p.retryFor, func() bool {
		o, read := ask[api.Order](p.journal, p.usual, shoptest.Call{Method: "GET", Path: "/orders/" + p.id()})
		if read = read && until(o); read {
			p.confirm(o)
		}
		return read
	})
}

// checkMoney follows each payment at Stripe into an order, or back to its buyer.
func (f *fleet) checkMoney(orders map[string]api.Order, found findings) {
	for _, e := range f.orders {
		if len(e.pages) == 0 {
			continue
		}
		o := orders[e.id()]
		for _, recorded := range o.Payments {
			if strings.HasPrefix(recorded.Reference, "pi_") && !slices.ContainsFunc(e.payments, func(p payment) bool { return p.id == recorded.Reference }) {
				found.add(wrongAnswer, "order %s has payment %s, whose money Stripe never got", o.ID, recorded.Reference)
			}
		}
		for _, p := range e.payments {
			owed, returned := e.refunded, f.stripe.Refunded(p.id)
			if p.extra || o.Status == "expired" || o.Status == "cancelled" {
				owed = p.amount
			}
			switch n := timesPaid(o, p.id); {
			case n == 0:
				found.add(moneyKept, "order %s knows nothing of payment %s", e.id(), p.id)
			case n > 1:
				found.add(duplicated, "order %s has payment %s %d times", o.ID, p.id, n)
			case returned < owed:
				found.add(moneyKept, "Stripe has returned %d of payment %s for order %s, and %d is owed", returned, p.id, o.ID, owed)
			case returned > owed:
				found.add(returnedTwice, "Stripe has returned %d of payment %s for order %s, and %d was owed", returned, p.id, o.ID, owed)
			}
		}
		for _, session := range f.stripe.Sessions(o.ID) {
			if session.Status == "open" && slices.Contains(e.pages, session.ID) && (o.Status != "pending" || o.Total != session.Amount) {
				found.add(wrongAnswer, "order %s is %s, and its buyer can still pay on page %s", o.ID, o.Status, session.ID)
			}
		}
	}
	// Stripe refuses to return more than was paid, so a second refund of a whole payment shows only here.
	eachRow(f.t, connectPlain(f.t, f.dsn), "SELECT order_id, state, problem FROM payment_refund WHERE state IN ('failed', 'replaced')", func(rows *sql.Rows) error {
		var id, state, problem string
		err := rows.Scan(&id, &state, &problem)
		found.add(returnedTwice, "order %s asked for more than was left: a refund is %s: %s", id, state, problem)
		return err
	})
}
