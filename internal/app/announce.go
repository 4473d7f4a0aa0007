package app

import (
	"context"

	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/outbox"
	"github.com/shop/shop/internal/sms"
	"github.com/shop/shop/internal/stock"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/webhook"
)

// orderAnnouncer is nil when nobody listens, and orders then pay nothing for messages.
func (a *App) orderAnnouncer() func(context.Context, *store.Tx, []order.Announcement) error {
	m := &a.Messaging
	if !m.webhooks && !m.SMS.Enabled() {
		return nil
	}
	return func(ctx context.Context, tx *store.Tx, changes []order.Announcement) error {
		var notices []sms.Notice
		for i := range changes {
			if o := &changes[i].Order; o.Phone != "" {
				notices = append(notices, sms.Notice{OrderID: o.ID, Event: string(changes[i].Event.Kind), Phone: o.Phone})
			}
		}
		if err := m.SMS.Notify(ctx, tx, notices); err != nil || !m.webhooks {
			return err
		}
		return queueWebhooks(ctx, tx, m.Outbox, changes, webhook.OrderEvent)
	}
}

func (a *App) stockAnnouncer() stock.Announce {
	if !a.Messaging.webhooks {
		return nil
	}
	return alertsTo(a.Messaging.Outbox)
}

// CommandAnnouncer is for a command that changes stock beside the running shop, and lacks its
// flags. If a node has had a webhook receiver within a day, it queues alerts for that node to send.
func CommandAnnouncer(ctx context.Context, db *store.DB) (stock.Announce, error) {
	if wanted, err := db.OutboxReceiverIsRecent(ctx); err != nil || !wanted {
		return nil, err
	}
	return alertsTo(outbox.New(db)), nil
}

func alertsTo(box *outbox.Outbox) stock.Announce {
	return func(ctx context.Context, tx *store.Tx, alerts []stock.Alert) error {
		return queueWebhooks(ctx, tx, box, alerts, webhook.StockEvent)
	}
}

func queueWebhooks[Change, Data any](ctx context.Context, tx *store.Tx, box *outbox.Outbox, changes []Change, event func(Change) webhook.Event[Data]) (err error) {
	messages := make([]outbox.Message, len(changes))
	for i, change := range changes {
		if messages[i], err = event(change).Message(); err != nil {
			return err
		}
	}
	return box.Add(ctx, tx, outbox.Webhooks, messages...)
}
