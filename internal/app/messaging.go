package app

import (
	"context"

	"shop/internal/api"
	"shop/internal/order"
	"shop/internal/stock"
	"shop/internal/store"
)

// MessagingFlags set up SMS and webhooks.
type MessagingFlags struct{}

// Messaging is a node's SMS and webhooks.
type Messaging struct{}

func (a *App) openMessaging(context.Context) error { return nil }

func (a *App) smsAPI() api.SMS { return api.SMS{} }

func (a *App) stockAnnouncer() stock.Announce { return nil }

func (a *App) orderAnnouncer() func(context.Context, *store.Tx, []order.Announcement) error {
	return nil
}
