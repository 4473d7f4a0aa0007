package app

import (
	"context"
	"fmt"
	"time"

	"github.com/shop/shop/internal/erasure"
	"github.com/shop/shop/internal/event"
	"github.com/shop/shop/internal/job"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/outbox"
	"github.com/shop/shop/internal/sms"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/webhook"
)

// openFeed sets up the feed's upkeep, and the readers that this node's flags ask for.
func (a *App) openFeed(ctx context.Context) error {
	a.Feed = event.New(a.DB)
	a.jobs = append(a.jobs,
		job.Job{Name: "publish-events", Every: 2 * time.Second, Run: a.Feed.Publish}, // for a shop in which nothing reads them
		job.Job{Name: "prune-events", Every: time.Minute, Run: a.Feed.Prune},
	)
	if err := a.openWebhooks(ctx); err != nil || !a.Messaging.SMS.Enabled() {
		return err
	}
	return a.followOrders(ctx, outbox.Notices, append(sms.NoticeEvents(), string(order.EventErased)), a.textBuyers)
}

// addReader has one of the nodes that add it run a reader at a time. A reader is named after the channel that it feeds.
func (a *App) addReader(ctx context.Context, channel outbox.Channel, types []event.Type, run func(context.Context, *event.Reader) error) error {
	reader, err := a.Feed.Reader(ctx, string(channel), types...)
	a.jobs = append(a.jobs,
		job.Job{Name: "attend-" + string(channel), Every: time.Minute, Run: reader.Attend},
		job.Job{Name: "read-for-" + string(channel), Every: 250 * time.Millisecond, Run: func(ctx context.Context) error { return run(ctx, reader) }},
	)
	return err
}

// followOrders has handle called for those kinds of an order's events. What it writes in its transaction is written once for each.
func (a *App) followOrders(ctx context.Context, channel outbox.Channel, kinds []string, handle func(context.Context, *store.Tx, []*order.Announcement) error) error {
	types := make([]event.Type, len(kinds))
	for i, kind := range kinds {
		types[i] = event.OfOrder(kind)
	}
	return a.addReader(ctx, channel, types, func(ctx context.Context, reader *event.Reader) error {
		return reader.Follow(ctx, func(ctx context.Context, tx *store.Tx, events []event.Event) error {
			byEvent, err := a.Orders.OfEvents(ctx, events)
			if err != nil {
				return err
			}
			var announcements []*order.Announcement
			for _, e := range events {
				if announcement := byEvent[e.ID]; announcement != nil {
					announcements = append(announcements, announcement)
				}
			}
			return handle(ctx, tx, announcements)
		})
	})
}

func (a *App) textBuyers(ctx context.Context, tx *store.Tx, announcements []*order.Announcement) error {
	var notices []sms.Notice
	for _, one := range announcements {
		// The other texts speak of money, which a free order, such as an exchange's replacement, never moves.
		if one.Order.Total > 0 || one.Event.Kind == order.EventKind(order.Shipped) {
			notices = append(notices, sms.Notice{OrderID: one.Order.ID, Number: one.Order.Number(), Event: string(one.Event.Kind), Phone: one.Order.Phone})
		}
	}
	if err := a.Messaging.SMS.Notify(ctx, tx, notices); err != nil {
		return err
	}
	return erasure.DropLateTexts(ctx, tx, announcements)
}

func (a *App) openWebhooks(ctx context.Context) error {
	flags := a.Config.Messaging
	types := flags.WebhookEvents
	if err := event.CheckTypes("--webhook-events", types); err != nil || flags.WebhookURL == "" {
		return err
	}
	if len(types) == 0 {
		types = webhook.DefaultTypes()
	}
	receiver, err := webhook.NewEndpoint(flags.WebhookURL, flags.WebhookSecret)
	if err != nil {
		return fmt.Errorf("--webhook-url and --webhook-secret: %w", err)
	}
	a.Messaging.Webhook = receiver
	relay := &webhook.Relay{Orders: a.Orders, Outbox: a.Messaging.Outbox, Send: receiver.Send}
	a.loops = append(a.loops, func(ctx context.Context) { a.Messaging.Outbox.Dispatch(ctx, outbox.Webhooks, relay.SendStored) })
	return a.addReader(ctx, outbox.Webhooks, types, relay.Run)
}
