package admin

import (
	"cmp"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/stock"
)

func (a *Admin) receiveStock(r *request) error {
	d := decoder{Values: r.posted()}
	delivery := stock.AdjustRequest{SKU: r.Query("sku"), Key: d.Get("key"), Delta: d.whole("units"), Reason: cmp.Or(d.line("reason"), "delivery"), Actor: r.Merchant.Name}
	if d.fail(fault.CheckRange("units", delivery.Delta, 1, stock.MaxStock)); d.err == nil {
		_, d.err = a.Inventory.Adjust(r.ctx(), delivery)
	}
	if fault.CodeOf(d.err) == fault.IdempotencyMismatch {
		d.err = fault.New(fault.IdempotencyMismatch, "this form had received stock already, so nothing was added; if this is another delivery, send it once more")
	}
	if d.err != nil {
		return a.renderProduct(r, productPage{Receive: r.refused(d.err)})
	}
	r.redirect(productPath(delivery.SKU), "Received %s.", counted(int(delivery.Delta), "unit"))
	return nil
}

func (a *Admin) countStock(r *request) error {
	d := decoder{Values: r.posted()}
	count := stock.CountRequest{SKU: r.Query("sku"), OnHand: d.whole("on_hand"), Expected: d.whole("expected"), Reason: d.line("reason"), Actor: r.Merchant.Name}
	var p stock.Quantities
	if d.err == nil {
		p, d.err = a.Inventory.Count(r.ctx(), count)
	}
	if fault.CodeOf(d.err) == fault.Stale { // a new count begins; after any other refusal the old one goes on
		d.Del("expected")
		d.Del("on_hand")
	}
	if d.err != nil {
		return a.renderProduct(r, productPage{Count: r.refused(d.err)})
	}
	r.redirect(productPath(count.SKU), "Counted: %s on hand, of which %s can be sold.", grouped(p.OnHand()), grouped(p.Stock))
	return nil
}
