package admin

import (
	"cmp"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/stock"
)

func (a *Admin) receiveStock(v *visit) error {
	d := decoder{Values: v.posted()}
	r := stock.AdjustRequest{SKU: v.Query("sku"), Key: d.Get("key"), Delta: d.whole("units"), Reason: cmp.Or(d.line("reason"), "delivery"), Actor: v.Merchant.Name}
	if d.fail(fault.CheckRange("units", r.Delta, 1, stock.MaxStock)); d.err == nil {
		_, d.err = a.Inventory.Adjust(v.ctx(), r)
	}
	if fault.CodeOf(d.err) == fault.IdempotencyMismatch {
		d.err = fault.New(fault.IdempotencyMismatch, "this form had received stock already, so nothing was added; if this is another delivery, send it once more")
	}
	if d.err != nil {
		return a.renderProduct(v, productPage{Receive: v.refused(d.err)})
	}
	v.done(productPath(r.SKU), "Received %s.", counted(int(r.Delta), "unit"))
	return nil
}

func (a *Admin) countStock(v *visit) error {
	d := decoder{Values: v.posted()}
	r := stock.CountRequest{SKU: v.Query("sku"), OnHand: d.whole("on_hand"), Expected: d.whole("expected"), Reason: d.line("reason"), Actor: v.Merchant.Name}
	var p stock.Quantities
	if d.err == nil {
		p, d.err = a.Inventory.Count(v.ctx(), r)
	}
	if d.err != nil {
		return a.renderProduct(v, productPage{Count: v.refused(d.err)})
	}
	v.done(productPath(r.SKU), "Counted: %s on hand, of which %s can be sold.", grouped(p.OnHand()), grouped(p.Stock))
	return nil
}
