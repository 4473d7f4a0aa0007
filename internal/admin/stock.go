package admin

import (
	"cmp"
	"time"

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

// countStock counts as of when the form was opened, so that what was shipped meanwhile is taken off.
func (a *Admin) countStock(r *request) error {
	d := decoder{Values: r.posted()}
	sku := r.Query("sku")
	count := stock.CountRequest{
		AsOf: time.UnixMicro(d.whole("as_of")), Counts: []stock.ProductCount{{SKU: sku, OnHand: d.whole("on_hand")}},
		Reason: d.line("reason"), Actor: r.Merchant.Name,
	}
	var counted []stock.Counted
	if d.err == nil {
		counted, d.err = a.Inventory.Count(r.ctx(), count)
	}
	if d.err == nil && counted[0].Result == stock.CountStale {
		d.err = fault.New(fault.Stale, "someone has counted this product since you opened the page; look at their count, and count again if it is wrong")
		d.Del("as_of")
		d.Del("on_hand")
	}
	if d.err != nil {
		return a.renderProduct(r, productPage{Count: r.refused(d.err)})
	}
	r.redirect(productPath(sku), "Counted: %s on hand, of which %s can be sold.", grouped(counted[0].OnHand()), grouped(counted[0].Stock))
	return nil
}
