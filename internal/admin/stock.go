package admin

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/english"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/stock"
)

// seenIncomingInput holds what was incoming when a form was shown, since its numbers rest on that.
const seenIncomingInput = "seen_incoming"

// A stockCard is the part of a product's page that shows and changes its quantities.
type stockCard struct {
	Receive, Count, Expect, Transfer form

	ExpectRefused bool           // Expect has values in any case
	Question      *countQuestion // about the count that was sent
	Locations     locations
	Shelves       []stock.LocationStock
	Now           time.Time // by the database's clock

	key string
}

// Key makes sending one of the forms twice harmless.
func (c stockCard) Key(purpose string) string { return c.key + purpose }

// fillStockCard gives p the quantities that were read together with its locations, so that they add up.
func (a *Admin) fillStockCard(r *request, c *stockCard, p *catalog.Product) error {
	balance, err := a.Inventory.Balance(r.ctx(), p.SKU)
	if err != nil {
		return err
	}
	p.Quantities, c.Shelves = balance.Quantities, balance.Locations
	if c.ExpectRefused = c.Expect.Values != nil; !c.ExpectRefused {
		c.Expect.Values = url.Values{
			"incoming": {strconv.FormatInt(p.Incoming, 10)}, "expected_on": {formatDay(p.ExpectedOn, time.DateOnly)}, shownInput: {snapshot(catalog.Details{ExpectedOn: p.ExpectedOn})},
		}
	}
	c.Receive.id, c.Count.id, c.Expect.id, c.Transfer.id = "receive-", "count-", "expect-", "transfer-"
	for _, f := range []*form{&c.Receive, &c.Expect, &c.Transfer} {
		if r.Problem.Status < http.StatusInternalServerError { // otherwise the change may have been made, and must be sent as it was
			f.Del(keyInput)
			f.Del(seenIncomingInput)
		}
	}
	c.key = rand.Text()
	if c.Locations, err = a.Inventory.Locations(r.ctx()); err != nil {
		return err
	}
	c.Now, err = a.rate.Now(r.ctx())
	return err
}

// explainReuse words the refusal of a form that was sent again with other numbers, as after the back button.
func explainReuse(err error, what string) error {
	if fault.CodeOf(err) == fault.IdempotencyMismatch {
		return fault.New(fault.IdempotencyMismatch, "this form had been used already, so nothing was added or moved; if this is another %s, send it once more", what)
	}
	return err
}

// receiveStock takes the units off what is incoming, unless they are said to be others.
func (a *Admin) receiveStock(r *request) error {
	d := decoder{Values: r.posted()}
	delivery := stock.AdjustRequest{
		SKU: r.Query("sku"), Key: d.Get(keyInput), Location: d.Get("location"), Delta: d.whole("units"),
		Reason: cmp.Or(d.line("reason"), "delivery"), Actor: r.Merchant.Name,
	}
	if seen := d.wholeOrZero(seenIncomingInput); !d.ticked("besides") {
		delivery.Incoming, delivery.SeenIncoming = -min(delivery.Delta, seen), &seen
	}
	if d.fail(fault.CheckRange("units", delivery.Delta, 1, stock.MaxStock)); d.err == nil {
		_, d.err = a.Inventory.Adjust(r.ctx(), delivery)
	}
	switch units := english.Count(delivery.Delta, "unit"); {
	case d.err != nil:
		return a.renderProduct(r, productPage{stockCard: stockCard{Receive: r.refused(explainReuse(d.err, "delivery"))}})
	case delivery.Incoming != 0:
		r.redirect(productPath(delivery.SKU), "Received %s, of which %s had been incoming.", units, english.Number(-delivery.Incoming))
	default:
		r.redirect(productPath(delivery.SKU), "Received %s.", units)
	}
	return nil
}

// expectStock sets what is incoming, and when.
func (a *Admin) expectStock(r *request) error {
	shown, err := productEditor.shown(r)
	if err != nil {
		return err
	}
	d, sent := decoder{Values: r.posted()}, shown
	units, seen := d.wholeOrZero("incoming"), d.wholeOrZero(seenIncomingInput)
	change := stock.AdjustRequest{SKU: r.Query("sku"), Key: d.Get(keyInput), Incoming: units - seen, SeenIncoming: &seen, Actor: r.Merchant.Name}
	sent.ExpectedOn = d.day("expected_on")
	if d.fail(fault.CheckRange("incoming", units, 0, stock.MaxStock)); d.err == nil {
		d.err = a.Catalog.Expect(r.ctx(), change, func(stored *catalog.Details) error {
			_, err := productEditor.apply(r, shown, sent, stored)
			return err
		})
	}
	if d.err == nil {
		r.redirect(productPath(change.SKU), "What is incoming is saved.")
	} else if !r.ask(d.err, productPath(change.SKU)) {
		return a.renderProduct(r, productPage{stockCard: stockCard{Expect: r.refused(explainReuse(d.err, "change"))}})
	}
	return nil
}

func (a *Admin) transferStock(r *request) error {
	d := decoder{Values: r.posted()}
	transfer := stock.TransferRequest{SKU: r.Query("sku"), Key: d.Get(keyInput), Quantity: d.whole("quantity"), From: d.Get("from"), To: d.Get("to"), Actor: r.Merchant.Name}
	if d.err == nil {
		_, d.err = a.Inventory.Transfer(r.ctx(), transfer)
	}
	if fault.CodeOf(d.err) == fault.OutOfStock {
		d.err = &fault.Error{Code: fault.OutOfStock, Field: "quantity", Detail: "quantity is more than that location has"}
	}
	if d.err != nil {
		return a.renderProduct(r, productPage{stockCard: stockCard{Transfer: r.refused(explainReuse(d.err, "transfer"))}})
	}
	r.redirect(productPath(transfer.SKU), "Transferred %s.", english.Count(transfer.Quantity, "unit"))
	return nil
}
