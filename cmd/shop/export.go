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
			return sheet.ExportProducts(ctx, out.Out, db, shop.Get().Currency)
		case "orders":
			return sheet.ExportOrders(ctx, out.Out, db, shop.Get().Currency)
		default:
			return sheet.ExportMovements(ctx, out.Out, db)
		}
	})
}
