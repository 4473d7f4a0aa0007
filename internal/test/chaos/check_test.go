package chaos

import (
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/test/shoptest"
)

// A kind is a sort of violation that the checker finds.
type kind string

const (
	oversold    kind = "oversold"
	lost        kind = "lost"
	duplicated  kind = "duplicated"
	leftUnknown kind = "left unknown"
	wrongAnswer kind = "wrongly answered"
	wrongStock  kind = "wrong stock"

	moneyKept      kind = "payments kept without cause"
	returnedTwice  kind = "payments returned twice"
	messageDoubled kind = "messages doubled"
	messageMissing kind = "messages missing"
	eventMissing   kind = "events missing"
	eventWrong     kind = "events wrong or out of order"
)

var kinds = []kind{
	oversold, lost, duplicated, leftUnknown, wrongAnswer, wrongStock,
	moneyKept, returnedTwice, messageDoubled, messageMissing, eventMissing, eventWrong,
}

type findings map[kind][]string

func (f findings) add(k kind, format string, args ...any) {
	f[k] = append(f[k], fmt.Sprintf(format, args...))
}

func (f findings) String() string {
	var counts []string
	for _, k := range kinds {
		counts = append(counts, fmt.Sprintf("%d %s", len(f[k]), k))
	}
	return strings.Join(counts, ", ")
}

// verify fails the test unless the database agrees with what clients were told. All clients must have stopped.
func (f *fleet) verify() {
	f.t.Helper()
	found := f.check()
	outcomes := map[string]int{}
	for _, e := range f.orders {
		outcomes[e.answers[0].Outcome()]++
	}
	f.t.Logf("%d orders %v; %d requests retried for an unknown outcome, of which %d were replays",
		len(f.orders), outcomes, f.retried.Load(), f.landed.Load())
	if f.providers != nil {
		f.t.Log("besides:", tally(f.done))
	}
	f.t.Log(found)
	for k, all := range found {
		f.t.Errorf("%s, with seed %d:\n%s", k, *seed, strings.Join(all[:min(len(all), 5)], "\n"))
	}
}

// tally writes counts out in the order of their names.
func tally(counts map[string]int) string {
	var parts []string
	for _, what := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%d %s", counts[what], what))
	}
	return strings.Join(parts, ", ")
}

// check compares the journal, and what the providers saw, with the database. It also runs `shop audit`.
func (f *fleet) check() findings {
	f.t.Helper()
	found := findings{}
	if f.providers != nil {
		f.settle(found)
		orders, products := f.readOrders(), f.readProducts()
		events := f.checkFeed(orders, products, found)
		f.checkParts(orders, found)
		f.checkShelves(products, found)
		f.checkMoney(orders, found)
		f.checkWebhooks(events, found)
		f.checkMessages(events, found)
	}
	f.checkSales(found)
	if audit := shoptest.Run(f.t, "audit", "--dsn="+f.dsn); audit.Code != 0 {
		found.add(wrongStock, "shop audit: %s%s", audit.Stdout, audit.Stderr)
	}
	for k, noted := range f.findings {
		found[k] = append(found[k], noted...)
	}
	return found
}

// checkSales finds each order that was accepted, and no other, and adds up their units.
func (f *fleet) checkSales(found findings) {
	f.t.Helper()
	b := f.readSnapshot()
	sold, bought := map[string]int64{}, map[string]int64{}
	for _, e := range f.orders {
		rows := b.orders[e.order.Reference]
		delete(b.orders, e.order.Reference)
		e.check(rows, found)
		for _, row := range rows {
			if row.status == "expired" || row.status == "cancelled" {
				continue
			}
			for sku, l := range e.lines {
				if sold[sku] += l.ordered - l.cancelled - l.restocked; sku == limited {
					bought[e.order.Customer] += l.ordered - l.cancelled - l.returned
				}
			}
		}
	}
	for reference := range b.orders {
		found.add(wrongStock, "nobody asked for order %s", reference)
	}
	for sku, supply := range f.supply {
		if sold[sku] > supply {
			found.add(oversold, "%s: %d sold of %d", sku, sold[sku], supply)
		} else if b.stock[sku] != supply-sold[sku] {
			found.add(wrongStock, "%s: %d sold of %d, yet the stock is %d", sku, sold[sku], supply, b.stock[sku])
		}
	}
	for customer, units := range bought {
		if units > limit {
			found.add(oversold, "%s has %d units, past the limit of %d", customer, units, limit)
		}
	}
}

func (e *entry) check(rows []orderRow, found findings) {
	key := e.order.Reference
	if len(rows) > 1 {
		found.add(duplicated, "%s made %d orders", key, len(rows))
	}
	for _, a := range e.answers {
		id := a.Order().ID
		i := slices.IndexFunc(rows, func(row orderRow) bool { return row.id == id })
		switch {
		case unknown(a.Reply): // noted when the client gave up
		case !a.accepted():
			e.checkRefusal(a, rows, found)
		case i < 0:
			found.add(lost, "%s was accepted as %s, which is not in the database", key, id)
		case rows[i].doublePayment:
			found.add(duplicated, "%s was paid once, and shows a double payment", key)
		case rows[i].status != e.status && (e.status != "pending" || rows[i].status != "expired" || e.order.HoldSeconds == nil):
			found.add(lost, "%s was confirmed as %s, and is %s", key, e.status, rows[i].status)
		}
	}
}

func (e *entry) checkRefusal(a answer, rows []orderRow, found findings) {
	reasons := map[string]string{scarce: "out_of_stock", awaited: "out_of_stock", limited: "limit_exceeded"}
	if a.Outcome() != reasons[e.order.Lines[0].SKU] {
		found.add(wrongAnswer, "%s for %v: %v", e.order.Reference, e.order.Lines, a.Reply)
	}
	for _, row := range rows {
		// An abandoned attempt may be decided after its retry was refused, and find new stock.
		// Under atomic it is decided by its write, which is later than the order's own time.
		if overtaken := a.retried && (row.created.After(a.asked) || e.strategy == "atomic"); !overtaken {
			found.add(wrongAnswer, "%s was refused with %s, yet made order %s", e.order.Reference, a.Outcome(), row.id)
		}
	}
}

type orderRow struct {
	id            string
	status        api.Status
	doublePayment bool
	created       time.Time
}

// A snapshot is orders and stock as of one instant, since holds go on expiring.
type snapshot struct {
	orders map[string][]orderRow // by reference
	stock  map[string]int64
}

func (f *fleet) readSnapshot() snapshot {
	t := f.t
	t.Helper()
	tx, err := connectPlain(t, f.dsn).BeginTx(t.Context(), &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	must(t, err)
	defer func() { must(t, tx.Rollback()) }()
	b := snapshot{map[string][]orderRow{}, map[string]int64{}}
	eachRow(t, tx, "SELECT reference, id, status, double_payment, TIMESTAMPDIFF(MICROSECOND, '1970-01-01', created_at) FROM orders", func(rows *sql.Rows) error {
		var reference string
		var row orderRow
		var created int64
		err := rows.Scan(&reference, &row.id, &row.status, &row.doublePayment, &created)
		row.created = time.UnixMicro(created)
		b.orders[reference] = append(b.orders[reference], row)
		return err
	})
	eachRow(t, tx, "SELECT sku, stock FROM product", func(rows *sql.Rows) error {
		var sku string
		var stock int64
		err := rows.Scan(&sku, &stock)
		b.stock[sku] = stock
		return err
	})
	return b
}

func eachRow(t *testing.T, db dbgen.DBTX, query string, scan func(*sql.Rows) error) {
	t.Helper()
	rows, err := db.QueryContext(t.Context(), query)
	must(t, err)
	defer rows.Close()
	for rows.Next() {
		must(t, scan(rows))
	}
	must(t, rows.Err())
}
