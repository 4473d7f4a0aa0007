package admin

import (
	"slices"
	"strconv"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/order"
)

// A slipPage goes into the parcel, so it is in the shoppers' language.
type slipPage struct {
	*orderView
	Shipment                                                  order.Shipment
	Tag, Title, About, ShipTo, Address, Product, Count, Track string
}

func (a *Admin) showSlip(r *request, v *orderView) error {
	i := slices.IndexFunc(v.Shipments, func(s order.Shipment) bool { return strconv.FormatInt(s.Version, 10) == r.c.Param("version") })
	if i < 0 {
		return fault.New(fault.NotFound, "the order has no such shipment")
	}
	l, s := r.Shop.Lang(), v.Shipments[i]
	r.render("slip", slipPage{
		orderView: v, Shipment: s, Tag: l.Tag(), Title: l.Text("slip.title"), ShipTo: l.Text("order.ship_to"),
		About:   l.Text("slip.about", "id", v.Number(), "shipment", strconv.Itoa(i+1), "day", s.At.In(r.Merchant.Zone).Format("2006-01-02")),
		Product: l.Text("slip.product"), Count: l.Text("slip.units"), Track: l.Text("order.tracking"), Address: v.AddressText(l.Country),
	})
	return nil
}
