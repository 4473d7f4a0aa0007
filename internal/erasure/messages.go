package erasure

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/webhook"
)

// step is the most rows or keys in one statement.
const step = 500

// forgetMessages deletes all that was sent to the buyer or waits to be, and their sign-ins.
func (e Eraser) forgetMessages(ctx context.Context, p *Plan) error {
	// A text's recipient is a phone, and an email's is an order.
	for recipients := range slices.Chunk(slices.Concat(p.phones, p.Orders), step) {
		ids, err := e.DB.OutboxListIDsByRecipients(ctx, recipients)
		if err == nil {
			err = e.DB.Transact(ctx, func(tx *store.Tx) error { return deleteMessages(ctx, tx, ids) })
		}
		if err != nil {
			return err
		}
	}
	for phones := range slices.Chunk(p.phones, step) {
		if err := e.forgetPhones(ctx, phones); err != nil {
			return err
		}
	}
	return cmp.Or(e.forgetQuotas(ctx, p.phones), e.emptyWebhooks(ctx, p.Orders))
}

func deleteMessages(ctx context.Context, tx *store.Tx, ids []string) error {
	for some := range slices.Chunk(ids, step) {
		if err := tx.OutboxDelete(ctx, some); err != nil {
			return err
		}
	}
	return nil
}

func (e Eraser) forgetPhones(ctx context.Context, phones []string) error {
	sessions, err := e.DB.SessionListByPhones(ctx, phones)
	if err != nil {
		return err
	}
	return e.DB.Transact(ctx, func(tx *store.Tx) error {
		for _, digest := range sessions {
			if err := tx.SessionDelete(ctx, digest); err != nil {
				return err
			}
		}
		if err := tx.SMSCodeDeleteByPhones(ctx, phones); err != nil {
			return err
		}
		return tx.SMSInboxDeleteByPhones(ctx, phones)
	})
}

// forgetQuotas takes phones that are sorted.
func (e Eraser) forgetQuotas(ctx context.Context, phones []string) error {
	if len(phones) == 0 {
		return nil
	}
	quotas, err := e.DB.SMSQuotaListOfPhones(ctx)
	for _, quota := range quotas {
		if _, theirs := slices.BinarySearch(phones, quota.Name[strings.LastIndex(quota.Name, "+"):]); theirs {
			err = cmp.Or(err, e.DB.SMSQuotaDelete(ctx, dbgen.SMSQuotaDeleteParams(quota)))
		}
	}
	return err
}

// emptyWebhooks takes the orders, which are sorted, out of the webhooks that were stored whole. They are still delivered.
func (e Eraser) emptyWebhooks(ctx context.Context, orders []string) error {
	for after := ""; len(orders) > 0; {
		rows, err := e.DB.OutboxListWholeOrders(ctx, dbgen.OutboxListWholeOrdersParams{After: after, Limit: step})
		if err != nil || len(rows) == 0 {
			return err
		}
		for _, row := range rows {
			id, body := webhook.WithoutOrder(row.Body)
			if _, theirs := slices.BinarySearch(orders, id); theirs {
				if err := e.DB.OutboxSetBody(ctx, dbgen.OutboxSetBodyParams{ID: row.ID, Body: body}); err != nil {
					return err
				}
			}
			after = row.ID
		}
	}
	return nil
}

// DropLateTexts is for the reader of the feed that texts buyers. It may have read an order just before
// its erasure, and queued a text just after; it then meets the erasure's event, and takes that back.
func DropLateTexts(ctx context.Context, tx *store.Tx, announcements []*order.Announcement) error {
	var erased []string
	for _, a := range announcements {
		if a.Event.Kind == order.EventErased {
			erased = append(erased, a.Order.ID)
		}
	}
	if erased == nil {
		return nil
	}
	ids, err := tx.SMSNoticeListMessageIDs(ctx, erased)
	if err != nil {
		return err
	}
	return deleteMessages(ctx, tx, ids)
}
