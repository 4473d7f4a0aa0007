package chaos

import (
	"net/url"
	"time"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/test/shoptest"
)

// backlog counts what the shop has yet to do by itself. It is one statement, so work that moves between the queues is not missed.
const backlog = `SELECT CONCAT_WS(', ',
	(SELECT CONCAT(NULLIF(COUNT(*), 0), ' holds to end') FROM orders WHERE status = 'pending' AND expires_at < NOW(6) + INTERVAL 1 MINUTE),
	(SELECT CONCAT(NULLIF(COUNT(*), 0), ' events to publish') FROM event_pending),
	(SELECT CONCAT(NULLIF(COUNT(*), 0), ' readers behind') FROM event_reader WHERE read_through < (SELECT MAX(first_position + size - 1) FROM event)),
	(SELECT CONCAT(NULLIF(COUNT(*), 0), ' messages to send') FROM outbox WHERE state = 'queued'),
	(SELECT CONCAT(NULLIF(COUNT(*), 0), ' orders to compare with Stripe') FROM payment_order WHERE due_at <= NOW(6) OR failures > 0))`

// A back-off can last hours, and the claim of a node that was killed 20 s. These end both, as if that time had passed.
var skipWaits = []string{
	"UPDATE outbox SET due_at = NOW(6) WHERE state = 'queued' AND due_at > NOW(6) AND (claimed_by = 0 OR due_at < NOW(6) + INTERVAL 15 SECOND)",
	"UPDATE payment_order SET due_at = NOW(6) WHERE failures > 0 AND due_at > NOW(6)",
}

// settle waits until the shop has done all that follows from its clients' requests.
func (f *fleet) settle(found findings) {
	f.t.Helper()
	db := connectPlain(f.t, f.dsn)
	var left string
	if !f.await(settleFor, func() bool {
		for _, statement := range skipWaits {
			_, _ = db.ExecContext(f.t.Context(), statement) // if it loses a deadlock, the next round does it
		}
		must(f.t, db.QueryRowContext(f.t.Context(), backlog).Scan(&left))
		return left == ""
	}) {
		found.add(leftUnknown, "the shop never finished its work: %s", left)
	}
}

const settleFor = 2 * time.Minute

func (f *fleet) readOrders() map[string]api.Order {
	return readList(f.journal, "/orders", func(o api.Order) string { return o.ID })
}

func (f *fleet) readProducts() map[string]api.Product {
	return readList(f.journal, "/products", func(p api.Product) string { return p.SKU })
}

func readList[T any](j *journal, path string, key func(T) string) map[string]T {
	type page struct {
		Items []T    `json:"items"`
		Next  string `json:"next"`
	}
	all := map[string]T{}
	for cursor := ""; ; {
		got, _ := ask[page](j, j.roundRobin(0), shoptest.Call{Method: "GET", Path: path + "?limit=1000&cursor=" + url.QueryEscape(cursor)})
		for _, item := range got.Items {
			all[key(item)] = item
		}
		if cursor = got.Next; cursor == "" {
			return all
		}
	}
}
