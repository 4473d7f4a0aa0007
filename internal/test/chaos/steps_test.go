package chaos

import (
	"cmp"
	"maps"
	"slices"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/test/shoptest"
)

// step takes an accepted order a step further, and reports whether the shop did.
func (j *journal) step(r route, strategy string, e *entry, step string) bool {
	call := shoptest.Call{Method: "POST", Path: "/orders/" + e.id() + "/" + step + "?strategy=" + strategy}
	if step == "pay" {
		call.Body = api.Payment{Reference: "for " + e.order.Reference}
	}
	a := j.retryUntilKnown(r, call)
	if paidTooLate := e.order.HoldSeconds != nil && a.Problem().NeedsRefund; paidTooLate {
		e.status = "expired"
		return false
	}
	if !j.granted(call, a) {
		return false
	}
	switch e.confirm(a.Order()); step {
	case "ship":
		e.shipments++
		for sku, l := range e.lines {
			j.shelve(shelf{sku, front}, -l.waiting())
			l.shipped += l.waiting()
		}
	case "refund":
		e.refundAll()
	}
	return true
}

func (e *entry) refundAll() {
	for _, l := range e.lines {
		l.cancelled, l.returned = l.ordered-l.shipped, l.shipped
	}
	e.refunded = e.total()
}

// buyInParts places an order, may edit it, pays by hand, and has it shipped and refunded bit by bit.
func (s shopper) buyInParts() {
	e, ok := s.buy(s.cart("in parts", hot, hot, pick(s.random, otherSKUs)))
	for range s.random.IntN(3) {
		ok = ok && s.editLines(e)
	}
	if ok && s.take(e, "pay") {
		s.fulfil(e)
	}
}

// editLines gives a pending order other lines, and one of scarce if that is to be had.
func (s shopper) editLines(e *entry) bool {
	plain := shoptest.Cart("", slices.Repeat([]string{hot}, 1+int(e.lines[hot].ordered)%3)...).Lines
	plain = append(plain, api.NewLine{SKU: pick(s.random, otherSKUs), Quantity: 1})
	withScarce := append(slices.Clone(plain), api.NewLine{SKU: scarce, Quantity: 1})
	if !s.edit(e, api.OrderEdit{Lines: &withScarce}, api.OrderEdit{Lines: &plain}) {
		return false
	}
	// An abandoned attempt at the first may have won after all, so the order says which it was.
	if e.setLines(plain); slices.ContainsFunc(e.latest().Lines, func(l api.Line) bool { return l.SKU == scarce }) {
		e.setLines(withScarce)
	}
	return true
}

func (e *entry) latest() api.Order { return e.confirmed[len(e.confirmed)-1] }

// edit sends the first of the choices that the stock allows. An edit has no key: its version keeps it from counting twice.
func (s shopper) edit(e *entry, choices ...api.OrderEdit) bool {
	var call shoptest.Call
	var a answer
	retried := false
	for _, choice := range choices {
		choice.Version = new(e.latest().Version)
		call = shoptest.Call{Method: "PATCH", Path: "/orders/" + e.id() + "?strategy=" + pick(s.random, stepStrategies), Body: choice}
		a = s.retryUntilKnown(s.usual, call)
		if retried = retried || a.retried; a.Outcome() != "out_of_stock" {
			break
		}
	}
	if retried && a.Outcome() == "stale" { // nobody else edits it, so an earlier attempt landed
		call = shoptest.Call{Method: "GET", Path: "/orders/" + e.id()}
		a = s.retryUntilKnown(s.usual, call)
	}
	if !s.granted(call, a) {
		return false
	}
	e.confirm(a.Order())
	s.count("edits")
	return true
}

// fulfil ships and refunds parts of a paid order, and may then ship or refund the rest.
func (s shopper) fulfil(e *entry) {
	for range 1 + s.random.IntN(4) {
		if !s.changePart(e) {
			return
		}
	}
	switch roll := s.random.IntN(3); {
	case roll == 0 && e.status == "paid":
		s.take(e, "ship")
	case roll == 1 && e.status != "refunded":
		s.take(e, "refund")
	}
}

// changePart ships, cancels or takes back one unit, or returns a little money.
func (s shopper) changePart(e *entry) bool {
	sku := pick(s.random, slices.Sorted(maps.Keys(e.lines)))
	l, at := e.lines[sku], shelf{sku, front}
	if sku != scarce {
		at.location = pick(s.random, []string{front, depot})
	}
	one, left := []api.Units{{SKU: sku, Quantity: 1}}, e.total()-e.refunded
	switch roll := s.random.IntN(10); {
	case roll < 7 && l.shipped > l.returned:
		back := api.Return{SKU: sku, Quantity: 1, Restock: new(roll < 5)}
		if *back.Restock {
			back.Location = at.location
		}
		if !s.addPart(e, "refunds", api.NewRefund{Return: []api.Return{back}}) {
			return false
		}
		if l.returned++; *back.Restock {
			l.restocked++
			s.shelve(at, 1)
		}
		e.refunded += min(price, left)
	case roll < 6 && l.waiting() > 0:
		return s.shipOne(e, at)
	case roll < 8 && l.waiting() > 0:
		if !s.addPart(e, "refunds", api.NewRefund{Cancel: one}) {
			return false
		}
		l.cancelled++
		e.refunded += min(price, left)
	case left >= goodwill:
		if !s.addPart(e, "refunds", api.NewRefund{Amount: new(int64(goodwill))}) {
			return false
		}
		e.refunded += goodwill
	}
	return true
}

// goodwill is money that goes back without any units.
const goodwill = 10

func (s shopper) shipOne(e *entry, from shelf) bool {
	if !s.addPart(e, "shipments", api.NewShipment{Lines: []api.Units{{SKU: from.sku, Quantity: 1}}, Location: from.location}) {
		return false
	}
	e.lines[from.sku].shipped++
	e.shipments++
	s.shelve(from, -1)
	return true
}

// addPart posts a shipment or a refund under a new key, now and then to two nodes at once.
func (s shopper) addPart(e *entry, parts string, body any) bool {
	call := shoptest.Call{Method: "POST", Path: "/orders/" + e.id() + "/" + parts + "?strategy=" + pick(s.random, stepStrategies), Key: s.newKey(), Body: body}
	routes := []route{s.usual}
	if s.random.IntN(5) == 0 {
		routes = append(routes, s.other)
	}
	for _, a := range shoptest.AtOnce(len(routes), func(i int) answer { return s.retryUntilKnown(routes[i], call) }) {
		if !s.granted(call, a) {
			return false
		}
		e.confirm(a.Order())
	}
	s.count("partial " + parts)
	return true
}

// checkParts holds each order's lines and shipments against its client's arithmetic.
func (f *fleet) checkParts(orders map[string]api.Order, found findings) {
	for _, e := range f.orders {
		o, exists := orders[e.id()]
		if !exists {
			continue // checkSales knows whether it should
		}
		compare := func(what string, got, want int64) {
			if got > want {
				found.add(duplicated, "order %s has %d %s, and %d were confirmed", o.ID, got, what, want)
			} else if got < want {
				found.add(lost, "order %s has %d %s, and %d were confirmed", o.ID, got, what, want)
			}
		}
		compare("lines", int64(len(o.Lines)), int64(len(e.lines)))
		compare("shipments", int64(len(o.Shipments)), int64(e.shipments))
		compare("cents refunded", o.Refunded, e.refunded+e.extraPaid())
		for _, got := range o.Lines {
			want := cmp.Or(e.lines[got.SKU], &line{})
			compare("of "+got.SKU, got.Quantity, want.ordered)
			compare("of "+got.SKU+" shipped", got.Shipped, want.shipped)
			compare("of "+got.SKU+" cancelled", got.Cancelled, want.cancelled)
			compare("of "+got.SKU+" returned", got.Returned, want.returned)
		}
	}
}
