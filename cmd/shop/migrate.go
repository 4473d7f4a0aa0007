package main

import (
	"context"
	"fmt"

	"github.com/shop/shop/internal/schema"
	"github.com/shop/shop/internal/store"
)

type migrateCommand struct {
	Database `embed:""`
}

func (m *migrateCommand) Run(ctx context.Context, out console) error {
	return m.migrated(ctx, func(*store.DB) error {
		_, err := fmt.Fprintf(out.Out, "The schema is at version %d.\n", schema.Version())
		return err
	})
}
