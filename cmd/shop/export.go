package main

import (
	"context"

	"github.com/shop/shop/internal/settings"
	"github.com/shop/shop/internal/sheet"
	"github.com/shop/shop/internal/store"
)

type exportCommand struct {
	Database `embed:""`
	What     string `arg:"" enum:"products,orders,movements" help:"products, orders or movements."`
}

func (e *exportCommand) Run(ctx context.Context, out console) error {
	return e.existing(ctx, func(db *store.DB) error {
		shop, err := settings.Load(ctx, db)
		if err != nil {
			return err
		}
		switch e.What {
		case "products":
			return sheet.Exporter{DB: db}.Products(ctx, out.Out, shop.Get().Currency)
		case "orders":
			return sheet.Exporter{DB: db}.Orders(ctx, out.Out, shop.Get().Currency)
		default:
			return sheet.Exporter{DB: db}.Movements(ctx, out.Out)
		}
	})
}
