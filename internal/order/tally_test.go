package order_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/shop/shop/internal/audit"
	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

func limitOf(units int64) func(*catalog.Details) {
	return func(d *catalog.Details) { d.LimitPerCustomer = units }
}

// copyOrder gives an order's customer so many more like it. They move no stock, so the audit would object.
func (s *shop) copyOrder(id string, thousands int) {
	const digits = "(SELECT 0 n UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 UNION SELECT 5 UNION SELECT 6 UNION SELECT 7 UNION SELECT 8 UNION SELECT 9)"
	for i := range thousands {
		testdb.Exec(s.t, s.db, `INSERT INTO orders (id, request_key, request_digest, customer, status, total, created_at, phone, email, ship_name, ship_address, reference, line_items)
			SELECT LPAD(CONCAT(?, a.n, b.n, c.n), 24, '0'), CONCAT(LEFT(request_key, 8), LPAD(CONCAT(?, a.n, b.n, c.n), 12, '0')), 0, customer, 'paid', total, created_at, '', '', '', '', '', line_items
			FROM orders, `+digits+` a, `+digits+` b, `+digits+` c WHERE id = ?`, i, i, id)
	}
}

func TestALongHistoryIsCountedOnceAndExactly(t *testing.T) {
	s := newShop(t)
	s.add("hat", 100)
	first := s.buy("whale", "hat")
	s.copyOrder(first, 5)
	s.edit("hat", limitOf(5003))
	s.buy("whale", "hat")
	if orders := s.listAll(order.Filter{Customer: "whale"}, 1000); len(orders) != 5002 {
		t.Errorf("listed %d orders", len(orders))
	}

	// From here on, reading the history would fail.
	testdb.Exec(t, s.db, "UPDATE orders SET line_items = 'unreadable' WHERE request_digest = 0")
	for _, strategy := range placeStrategies {
		node := s.peer(placing(strategy))
		last := node.buy("whale", "hat")
		if code := node.outcome(cart("whale", "hat")); code != fault.LimitExceeded {
			t.Errorf("%s: past the limit gave %q", strategy, code)
		}
		node.step(last, order.Cancel)
	}
}

func TestOrdersMadeWhileALimitWasLiftedCount(t *testing.T) {
	s := newShop(t)
	s.add("hat", 100, limitOf(2))
	s.buy("ann", "hat")
	s.edit("hat", limitOf(0))
	second := s.buy("ann", "hat")
	s.edit("hat", limitOf(2))
	if code := s.outcome(cart("ann", "hat")); code != fault.LimitExceeded {
		t.Errorf("a third gave %q", code)
	}
	s.step(second, order.Pay, order.Ship, order.Refund)
	s.buy("ann", "hat")
	shoptest.Audit(t, s.db)

	testdb.Exec(t, s.db, "UPDATE tally SET units = 1")
	if report, err := audit.Run(t.Context(), s.db); err != nil || report.Faults != 1 || !strings.Contains(report.Findings[0], "towards the limit") {
		t.Errorf("the audit of a wrong tally gave %+v, %v", report, err)
	}
}

func TestALockedBuyerDelaysNobodyElse(t *testing.T) {
	for name, lock := range map[string]string{
		"stored":   "UPDATE tally SET version = version + 1",
		"inserted": "INSERT INTO tally VALUES (CONCAT('ann ', LEFT(SHA2('\nhat', 256), 16)), 1, 0, 0)",
	} {
		t.Run(name, func(t *testing.T) {
			tried := make(chan struct{}, 100)
			s := newShop(t, func(_ *shop, c *order.Config) {
				c.Observe = func(order.BatchReport) {
					select {
					case tried <- struct{}{}:
					default:
					}
				}
			})
			s.add("hat", 100, limitOf(5))
			if name == "stored" {
				s.buy("ann", "hat")
				<-tried
				time.Sleep(20 * time.Millisecond) // past the row cache, with which a batch waits once
			}
			outside, err := s.db.Begin(t.Context())
			s.check(err)
			defer outside.Rollback()
			_, err = outside.Conn().ExecContext(t.Context(), lock)
			s.check(err)

			ann := make(chan fault.Code, 1)
			go func() { ann <- s.outcome(cart("ann", "hat")) }()
			<-tried
			for i := range 20 {
				ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
				_, err := s.Place(ctx, cart(fmt.Sprint(i), "hat"))
				cancel()
				s.check(err)
			}
			if len(ann) > 0 {
				t.Fatalf("the others were served only after the locked buyer's answer, %q", <-ann)
			}
			outside.Rollback()
			if code := <-ann; code != "" {
				t.Errorf("once free, the buyer got %q", code)
			}
		})
	}
}

func TestEverySpellingOfAPhoneIsOneCustomer(t *testing.T) {
	s := newShop(t)
	for _, spellings := range [][2]string{{"+5215512345678", "+525512345678"}, {"+541123456789", "+5491123456789"}, {"+551187654321", "+5511987654321"}} {
		sku := spellings[0]
		s.add(sku, 10)
		earlier := s.buy(spellings[0], sku)
		s.edit(sku, limitOf(1))
		if code := s.outcome(cart(spellings[1], sku)); code != fault.LimitExceeded {
			t.Errorf("%v: the other spelling gave %q", spellings, code)
		}
		s.step(earlier, order.Cancel)
		s.buy(spellings[1], sku)
		if code := s.outcome(cart(spellings[0], sku)); code != fault.LimitExceeded {
			t.Errorf("%v: the first spelling gave %q", spellings, code)
		}
		if orders := s.listAll(order.Filter{Customer: spellings[1]}, 10); len(orders) != 2 {
			t.Errorf("%v: listed %v", spellings, orders)
		}
	}
	s.add("cap", 10, limitOf(1))
	s.buy("+551133334444", "cap") // a landline, which is not the mobile below
	s.buy("+5511933334444", "cap")
	shoptest.Audit(t, s.db)
}
