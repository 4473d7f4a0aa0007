package admin

import (
	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/stock"
)

type shortagePage struct {
	Product catalog.Product
	stock.Shortage
	Details map[string]*order.Order // of the Shortage's orders, by id
}

func (a *Admin) showShortage(r *request) (err error) {
	p := shortagePage{Details: map[string]*order.Order{}}
	if p.Product, err = a.Catalog.Get(r.ctx(), r.Query("sku")); err != nil {
		return err
	}
	if p.Shortage, err = a.Inventory.Shortage(r.ctx(), p.Product.SKU, order.MaxMany); err != nil {
		return err
	}
	var ids []string
	for _, unfilled := range p.Orders {
		ids = append(ids, unfilled.OrderID)
	}
	if len(ids) > 0 {
		orders, err := a.Orders.GetSeveral(r.ctx(), ids)
		if err != nil {
			return err
		}
		for _, o := range orders {
			p.Details[o.ID] = &o
		}
	}
	r.render("shortage", p)
	return nil
}
