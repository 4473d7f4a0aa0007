package app

import (
	"context"
	"errors"
	"time"

	"github.com/shop/shop/internal/auth"
	"github.com/shop/shop/internal/job"
	"github.com/shop/shop/internal/storefront"
)

// StorefrontFlags limit one visitor's unpaid orders, which could otherwise hold all the stock.
type StorefrontFlags struct {
	UnitsPerOrder   int64 `default:"10" help:"Most units in an order from the storefront. 0 is no cap."`
	HoldsPerSession int   `default:"2" help:"Most unpaid orders from one browser. 0 is no cap."`
	HoldsPerPhone   int   `default:"3" help:"Most unpaid orders of one signed-in shopper. 0 is no cap."`
	HoldsPerAddress int   `default:"5" help:"Most unpaid orders of guests at one IPv4 address or IPv6 /56. 0 is no cap."`
}

func (a *App) mountStorefront(context.Context) error {
	caps := storefront.Caps(a.Config.Storefront)
	if min(caps.UnitsPerOrder, int64(min(caps.HoldsPerSession, caps.HoldsPerPhone, caps.HoldsPerAddress))) < 0 {
		return errors.New("--units-per-order and the --holds-per flags must not be negative; 0 is no cap")
	}
	sessions := auth.NewSessions(a.DB)
	// A job runs on whichever node comes first, so every node has it.
	a.jobs = append(a.jobs, job.Job{Name: "sweep-sessions", Every: time.Hour, Run: sessions.Sweep})
	if a.Config.NoStorefront {
		return nil
	}
	front := &storefront.Storefront{
		Catalog: a.Catalog, Orders: a.Orders, Payments: a.Payments, Sessions: sessions,
		Email: a.Messaging.Email, SMS: a.Messaging.SMS, SMSStrategy: a.Messaging.SMSStrategies.Default(),
		Settings: a.Settings, Hold: a.Hold, Caps: caps, Demo: a.Config.Demo, PublicURL: a.Config.Site(),
	}
	front.Mount(a.Router)
	a.noPage = front.NotFound
	return nil
}
