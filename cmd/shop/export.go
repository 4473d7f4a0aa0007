package main

import (
	"context"

	"github.com/shop/shop/internal/settings"
	"github.com/shop/shop/internal/sheet"
	"github.com/shop/shop/internal/store"
)

type exportCommand struct {
	Database `embed:""`
	What     string `arg:"" enum:"products,orders,payments,movements,to-ship" help:"products, orders, payments (with refunds), movements, or to-ship (the orders that wait, for a label tool)."`
	From     string `placeholder:"DATE" help:"The first day of orders, payments or movements, in UTC, such as 2030-03-01. Or a time with its zone."`
	To       string `placeholder:"DATE" help:"The last day, in UTC. Or a time with its zone, which the export ends before."`
}

func (e *exportCommand) Run(ctx context.Context, out console) error {
	period, err := sheet.ParsePeriod(e.From, e.To)
	if err != nil {
		return err
	}
	return e.existing(ctx, func(db *store.DB) error {
		shop, err := settings.Load(ctx, db)
		if err != nil {
			return err
		}
		return sheet.Exporter{DB: db, Period: period}.Export(ctx, out.Out, e.What, shop.Get().Currency)
	})
}
