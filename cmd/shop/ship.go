package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/lock"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/sheet"
	"github.com/shop/shop/internal/stock"
	"github.com/shop/shop/internal/store"
)

type shipCommand struct {
	Database `embed:""`
	File     *os.File `arg:"" help:"A CSV or xlsx file with orders' numbers or ids and their tracking numbers, or - for standard input."`
	Carrier  string   `placeholder:"NAME" help:"For rows that name no carrier."`
	Location string   `placeholder:"CODE" help:"For rows that name no location. The default is main."`
	DryRun   bool     `help:"List what each row would do, and write nothing."`
}

func (c *shipCommand) Run(ctx context.Context, out console) error {
	defer c.File.Close()
	labels, err := sheet.ReadTracking(c.File)
	if problems, ok := errors.AsType[sheet.Problems](err); ok {
		fmt.Fprintf(out.Err, "%v\nNothing was shipped.\n", problems)
		return exitCode(1)
	} else if err != nil {
		return err
	}
	return c.existing(ctx, func(db *store.DB) error {
		inventory := stock.New(db)
		orders, err := order.New(db, lock.New(db), inventory, order.Config{})
		if err != nil {
			return err
		}
		shipper := sheet.Shipper{Orders: orders, Inventory: inventory, Catalog: catalog.New(db, inventory)}
		parcels, err := shipper.Plan(ctx, labels, c.Carrier, c.Location)
		if err != nil {
			return err
		}
		if !c.DryRun {
			if err := shipper.Ship(ctx, parcels, commandActor); err != nil {
				return fmt.Errorf("%w; some orders may be shipped: run it again for the rest", err)
			}
		}
		return c.report(out, parcels)
	})
}

func (c *shipCommand) report(out console, parcels []*sheet.Parcel) error {
	verb := "Shipped"
	if c.DryRun {
		verb = "Would ship"
	}
	for _, p := range parcels {
		switch {
		case p.Refused != "":
			fmt.Fprintf(out.Out, "row %d: Refused: %s\n", p.Row, p.Refused)
		case p.Skipped != "":
			fmt.Fprintf(out.Out, "row %d: Nothing to do: %s\n", p.Row, p.Skipped)
		default:
			fmt.Fprintf(out.Out, "row %d: %s %s from %s, carrier %q, tracking %q\n", p.Row, verb, order.Number(p.OrderID), p.Location, p.Carrier, p.Tracking)
		}
	}
	ship, skipped, refused := sheet.CountParcels(parcels)
	if fmt.Fprintf(out.Out, "%s: %d. Nothing to do: %d. Refused: %d.\n", verb, ship, skipped, refused); refused > 0 {
		return exitCode(1)
	}
	return nil
}
