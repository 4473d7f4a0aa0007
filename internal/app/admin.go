package app

import (
	"context"
	"errors"
	"time"

	"github.com/shop/shop/internal/admin"
	"github.com/shop/shop/internal/auth"
	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/erasure"
	"github.com/shop/shop/internal/job"
	"github.com/shop/shop/internal/sheet"
	"github.com/shop/shop/internal/upload"
)

func (a *App) mountAdmin(context.Context) error {
	// The API names uploaded pictures by their path, so a node without pages serves them too.
	pictures := catalog.NewPictures(a.DB)
	admin.MountPictures(a.Router, pictures)
	if a.Config.NoStorefront {
		return nil
	}
	merchants := auth.Merchants{DB: a.DB}
	uploads := upload.Queue{DB: a.DB, Importer: sheet.Importer{DB: a.DB, Catalog: a.Catalog, Inventory: a.Inventory}, Settings: a.Settings}
	(&admin.Admin{
		Exporter: sheet.Exporter{DB: a.DB}, Merchants: merchants, Tokens: a.Tokens, Settings: a.Settings,
		Catalog: a.Catalog, Inventory: a.Inventory, Pictures: pictures, Orders: a.Orders, Payments: a.Payments, Uploads: uploads,
		Feed: a.Feed, Outbox: a.Messaging.Outbox, SMS: a.Messaging.SMS, FixedHold: a.Config.Hold, Demo: a.Config.Demo,
		Email: a.Messaging.Email, Webhook: a.Messaging.Webhook,
		PublicURL: a.Config.Site(), CheckReady: a.operation.readiness.check,
		Eraser: erasure.Eraser{DB: a.DB, Orders: a.Orders},
	}).Mount(a.Router)
	a.jobs = append(a.jobs,
		job.Job{Name: "import-uploads", Every: time.Second, Run: uploads.Import},
		job.Job{Name: "sweep-pictures", Every: time.Hour, Run: pictures.Sweep},
		job.Job{Name: "sweep-admin", Every: 10 * time.Minute, Run: func(ctx context.Context) error {
			return errors.Join(merchants.Sweep(ctx), uploads.Sweep(ctx))
		}},
	)
	return nil
}

// FirstAdminLink gives the path of a one-use link into the admin pages, if one
// should be shown at start: until someone has signed in, and always in the demo.
func (a *App) FirstAdminLink(ctx context.Context) (string, error) {
	if a.Config.NoStorefront {
		return "", nil
	}
	merchants := auth.Merchants{DB: a.DB}
	if signedIn, err := merchants.EverSignedIn(ctx); err != nil || signedIn && !a.Config.Demo {
		return "", err
	}
	secret, err := merchants.NewLink(ctx)
	return admin.LinkPath(secret), err
}
