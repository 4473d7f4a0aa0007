package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/settings"
	"github.com/shop/shop/internal/sheet"
	"github.com/shop/shop/internal/stock"
	"github.com/shop/shop/internal/store"
)

const columnHint = `To say which column is which, give --column FIELD=HEADER, as in --column "stock=Units left".`

type importCommand struct {
	Database  `embed:""`
	File      *os.File         `arg:"" help:"A CSV or xlsx file, or - for standard input."`
	Stock     *sheet.StockMode `enum:"add,count" placeholder:"add|count" help:"What the file's quantities mean for products that exist: a delivery, which changes nothing else, or a count of the shelf. Without it, their stock is left alone."`
	Location  string           `placeholder:"CODE" help:"Where the file's quantities lie, in a shop with several locations. The default is main."`
	AsOf      sheet.Time       `placeholder:"TIME" help:"When the shelf was counted, with a time zone and at most 7 days ago. What was shipped or received since is applied on top. The default is now, or for the shop's export when it was exported."`
	HideNew   bool             `help:"Keep new products off the storefront until you show them."`
	Column    []sheet.Column   `sep:"none" placeholder:"FIELD=HEADER" help:"Read a field, such as sku, name, price or stock, from the column with this header. Repeatable. With no header, the field is not read."`
	Conflicts *sheet.Winner    `enum:"file,shop" placeholder:"file|shop" help:"Whose value stands where a field was edited in an export and has also changed in the shop. Without it, such a row is refused."`
	DryRun    bool             `help:"List what would change, and write nothing."`
}

func (c *importCommand) Run(ctx context.Context, out console) error {
	defer c.File.Close()
	return c.migrated(ctx, func(db *store.DB) error {
		shop, err := settings.Load(ctx, db)
		if err != nil {
			return err
		}
		plan, err := sheet.Read(c.File, shop.Get().Currency, c.Column...)
		if problems, ok := errors.AsType[sheet.Problems](err); ok {
			fmt.Fprintf(out.Err, "%v\nNothing was imported.\n", problems)
			if layout, ok := errors.AsType[*sheet.LayoutError](err); ok && layout.InHeader {
				fmt.Fprintln(out.Err, columnHint)
			}
			return exitCode(1)
		} else if err != nil {
			return err
		}
		inventory := stock.New(db)
		summary, err := c.take(ctx, sheet.Importer{DB: db, Catalog: catalog.New(db, inventory), Inventory: inventory}, plan, out.Err)
		if err == nil || summary.Done > 0 {
			err = errors.Join(err, c.printSummary(out.Out, summary))
		}
		if err == nil && len(summary.Refused) > 0 {
			return exitCode(1)
		}
		return err
	})
}

func (c *importCommand) take(ctx context.Context, importer sheet.Importer, plan *sheet.Plan, screen io.Writer) (sheet.Summary, error) {
	opts := sheet.Options{HideNew: c.HideNew, Location: c.Location, AsOf: time.Time(c.AsOf), Actor: commandActor}
	if c.Stock != nil {
		opts.Stock = *c.Stock
	}
	if c.Conflicts != nil {
		opts.Conflicts = *c.Conflicts
	}
	if c.DryRun {
		return importer.Preview(ctx, plan, opts)
	}
	var bar *progressbar.ProgressBar
	summary, err := importer.Apply(ctx, plan, opts, func(done, total int) {
		if bar == nil && done < total { // a file that fits in one step needs none
			bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(screen), progressbar.OptionSetDescription("Importing"),
				progressbar.OptionShowCount(), progressbar.OptionThrottle(250*time.Millisecond))
		}
		if bar != nil {
			_ = bar.Set(done)
		}
	})
	if bar != nil {
		fmt.Fprintln(screen)
	}
	return summary, err
}

// printSummary ends with the totals, where a long list cannot scroll them away.
func (c *importCommand) printSummary(to io.Writer, summary sheet.Summary) error {
	w := bufio.NewWriter(to)
	list := func(title string, notes []sheet.Note) {
		if len(notes) == 0 {
			return
		}
		fmt.Fprintln(w, title)
		for _, note := range notes {
			fmt.Fprintln(w, " ", note)
		}
		fmt.Fprintln(w)
	}
	if summary.Preview {
		list("Changes:", summary.Changes)
	}
	list("Notes:", summary.Notes)
	list("Short:", summary.Short)
	list("Refused:", summary.Refused)
	for _, line := range summary.Lines() {
		fmt.Fprintln(w, line)
	}
	if summary.StockKept > 0 {
		fmt.Fprintln(w, "To change their stock, give --stock add or --stock count.")
	}
	if len(summary.Lacking) > 0 {
		fmt.Fprintln(w, columnHint)
	}
	if len(summary.Conflicts) > 0 && c.Conflicts == nil {
		fmt.Fprintln(w, "To say whose values stand, import again with --conflicts file or --conflicts shop.")
	}
	return w.Flush()
}
