package main

import (
	"context"
	"fmt"

	"github.com/shop/shop/internal/audit"
	"github.com/shop/shop/internal/store"
)

type auditCommand struct {
	Database `embed:""`
}

func (a *auditCommand) Run(ctx context.Context, out console) error {
	return a.existing(ctx, func(db *store.DB) error {
		report, err := audit.Run(ctx, db)
		if err != nil {
			return err
		}
		for _, finding := range report.Findings {
			fmt.Fprintln(out.Out, finding)
		}
		fmt.Fprintf(out.Out, "Read %d products, %d orders and %d movements. ", report.Products, report.Orders, report.Movements)
		if !report.OK() {
			fmt.Fprintf(out.Out, "Faults found: %d. Nothing was changed.\n", report.Faults)
			return exitCode(1)
		}
		fmt.Fprintln(out.Out, "The books agree.")
		return nil
	})
}
