package app

import (
	"context"
	"errors"

	"github.com/shop/shop/internal/email"
	"github.com/shop/shop/internal/outbox"
)

// openEmail makes the service even without a server, so that the links in earlier emails still open.
func (a *App) openEmail(ctx context.Context) (err error) {
	flags := a.Config.Messaging
	s := &email.Service{
		DB: a.DB, Outbox: a.Messaging.Outbox, Orders: a.Orders, Catalog: a.Catalog, Settings: a.Settings,
		Demo: a.Config.Demo, Site: a.Config.Site(), NoLinks: a.Config.NoStorefront,
	}
	a.Messaging.Email = s
	if flags.SMTPURL != "" {
		if s.Server, err = email.NewServer(flags.SMTPURL, flags.MailFrom); err != nil {
			return err
		}
		if s.Site == "" && !s.NoLinks {
			return errors.New("--smtp-url needs --public-url, such as https://shop.example.com, for the links in emails")
		}
	}
	if !s.Enabled() {
		return nil
	}
	a.loops = append(a.loops, s.Dispatch)
	return a.followOrders(ctx, outbox.Emails, email.Events, s.Queue)
}
