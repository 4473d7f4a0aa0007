package app

import (
	"context"
	"errors"
	"time"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/settings"
)

// demoCountdown is long enough to be seen, and short enough to be waited for.
const demoCountdown = 10 * time.Minute

// openDemo keeps demo and real shops apart, since a demo lets anyone pay, read
// texts and enter the admin. It is safe for nodes that start together.
func (a *App) openDemo(ctx context.Context) error {
	if !a.Config.Demo {
		if a.Settings.Get().Demo {
			return errors.New("this database holds the demo shop, whose products and payments are not real: add --demo, or give a real shop a --data folder or --dsn of its own")
		}
		return nil
	}
	if err := a.markDemo(ctx); err != nil {
		return err
	}
	return a.fillDemo(ctx)
}

// markDemo reads the products before the mark, and the mark is written before
// any product. So products without the mark are never another demo node's.
func (a *App) markDemo(ctx context.Context) error {
	products, err := a.Catalog.List(ctx, "", 1)
	if err != nil {
		return err
	}
	err = a.Settings.Update(ctx, func(s *settings.Settings) {
		if len(products.Items) == 0 && s.Untouched() {
			s.Demo, s.Name = true, demoName
		}
	})
	if err == nil && !a.Settings.Get().Demo {
		return errors.New("--demo needs an empty database, and this one holds a real shop's products or settings: leave out --demo, or leave out --data and --dsn")
	}
	return err
}

// fillDemo adds the products that are missing, and restarts the countdown if it has run out.
func (a *App) fillDemo(ctx context.Context) error {
	now, err := a.DB.ServerNow(ctx)
	if err != nil {
		return err
	}
	products := demoProducts()
	_, err = a.Catalog.Save(ctx, catalog.SKUs(products), catalog.Cause{Actor: "demo"}, func(i int, p *catalog.Product, exists bool) error {
		if !exists {
			p.Details, p.Stock = products[i].Details, products[i].Stock
		}
		if p.SKU == demoUpcoming && p.SaleStartsAt.Before(now) {
			p.SaleStartsAt = now.Add(demoCountdown)
		}
		return nil
	})
	return err
}
