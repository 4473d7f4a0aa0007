package order_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/schema"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

type answer struct {
	order.Placed
	err error
}

// inOneBatch places requests, in order, in a single batch of a new node.
func (s *shop) inOneBatch(ctx context.Context, requests ...order.Request) []answer {
	s.t.Helper()
	node, stall, proceed := s.stalled()
	stall.Store(true)
	var callers sync.WaitGroup
	callers.Go(func() { node.outcome(cart("first", "even", "odd")) }) // so all that follow share its lane
	testdb.Eventually(s.t, "the first batch stalls", func() bool { return !stall.Load() })
	answers := make([]answer, len(requests))
	for i, r := range requests {
		callers.Go(func() { answers[i].Placed, answers[i].err = node.Place(ctx, r) })
		testdb.Eventually(s.t, "the request is queued", func() bool { return node.Waiting() == i+1 })
	}
	proceed()
	callers.Wait()
	return answers
}

func outcomes(answers []answer) string {
	var words []string
	for _, a := range answers {
		switch {
		case a.err != nil:
			words = append(words, string(fault.CodeOf(a.err)))
		case a.Replayed:
			words = append(words, "replayed")
		default:
			words = append(words, "placed")
		}
	}
	return fmt.Sprint(words)
}

func TestABatchDecidesInOrderOfArrival(t *testing.T) {
	s := newShop(t)
	s.add("a", 3)
	s.add("b", 1)
	s.add("gone", 1)
	earlier := cart("c", "gone")
	placed, err := s.try(earlier)
	s.check(err)
	twice, swapped, other, refused := cart("c", "a", "b"), cart("c", "b", "a"), cart("c", "a"), cart("c", "a", "b")
	swapped.Key, other.Key = twice.Key, twice.Key
	retried, stranger := cart("c", "a"), cart("d", "a")
	retried.Key, stranger.Key = refused.Key, twice.Key

	answers := s.inOneBatch(t.Context(), twice, swapped, other, refused, earlier, cart("c", "a", "nope"), retried, stranger, cart("c", "a"))
	want := "[placed replayed idempotency_mismatch out_of_stock replayed unknown_sku placed placed out_of_stock]"
	if got := outcomes(answers); got != want || answers[1].ID != answers[0].ID || answers[4].ID != placed.ID {
		t.Errorf("got %s, want %s", got, want)
	}
	s.expect("a", 0, 3)
	shoptest.Audit(t, s.db)
}

func TestAReplayTakesNoStockFromItsNeighbours(t *testing.T) {
	s := newShop(t)
	s.add("a", 2)
	earlier := cart("c", "a")
	placed, err := s.try(earlier)
	s.check(err)
	s.step(placed.ID, order.Pay)
	answers := s.inOneBatch(t.Context(), earlier, cart("d", "a"))
	if got := outcomes(answers); got != "[replayed placed]" || answers[0].Status != order.Paid {
		t.Errorf("got %s, and a replay that is %s", got, answers[0].Status)
	}
	s.expect("a", 0, 2)
}

func TestABrokenOrderFailsAlone(t *testing.T) {
	s := openShop(t, migrated(t))
	s.add("a", 10)
	testdb.Exec(t, s.db, "ALTER TABLE orders ADD CONSTRAINT no_poison CHECK (customer <> 'poison')")
	answers := s.inOneBatch(t.Context(), cart("c", "a"), cart("c", "a"), cart("poison", "a"), cart("c", "a"), cart("c", "a"))
	if got := outcomes(answers); got != "[placed placed internal placed placed]" {
		t.Errorf("got %s", got)
	}
	s.expect("a", 6, 4)
	shoptest.Audit(t, s.db)
}

func TestAnOrderForADeletedProductStopsNoOtherExpiry(t *testing.T) {
	s := newShop(t)
	s.add("deleted", 1)
	s.add("a", 1)
	s.buy("c", "deleted")
	s.buy("c", "a")
	testdb.Exec(t, s.db, "DELETE FROM product WHERE sku = 'deleted'")
	testdb.Exec(t, s.db, "UPDATE orders SET expires_at = NOW(6)")
	if err := s.ExpireHolds(t.Context()); err == nil || !strings.Contains(err.Error(), `"deleted" was deleted`) {
		t.Errorf("got %v", err)
	}
	s.expect("a", 1, 0)
}

func migrated(t *testing.T) string {
	dsn := testdb.Blank(t)
	if err := schema.Migrate(t.Context(), dsn); err != nil {
		t.Fatal(err)
	}
	return dsn
}

func TestHangingUpCancelsNothing(t *testing.T) {
	s := newShop(t)
	s.add("a", 2)
	gone, hangUp := context.WithCancel(t.Context())
	hangUp()
	if got := outcomes(s.inOneBatch(gone, cart("c", "a"), cart("d", "a"))); got != "[placed placed]" {
		t.Errorf("got %s", got)
	}
}

// holdRows runs a locking query in an outside session, until release is called.
func (s *shop) holdRows(query string, args ...any) (release func()) {
	s.t.Helper()
	tx, err := testdb.Open(s.t, s.dsn).Begin(s.t.Context())
	s.check(err)
	s.t.Cleanup(tx.Rollback)
	for _, statement := range []string{"SET wait_timeout = 600", query} {
		_, err = tx.Conn().ExecContext(s.t.Context(), statement, args[:strings.Count(statement, "?")]...)
		s.check(err)
	}
	return tx.Rollback
}

func TestAHeldProductStopsOnlyItsOwnOrders(t *testing.T) {
	for _, strategy := range placeStrategies {
		for name, options := range map[string][]option{"batched": {placing(strategy)}, "unbatched": {placing(strategy), unbatched}} {
			t.Run(strategy+" "+name, func(t *testing.T) {
				t.Parallel()
				s := newShop(t, options...)
				s.add("held", 100)
				s.add("free", 100)
				release := s.holdRows("SELECT 1 FROM product WHERE sku = 'held' FOR UPDATE")
				got := count(shoptest.AtOnce(40, func(i int) string {
					if i%2 == 0 {
						return "free " + string(s.outcome(cart("c", "free")))
					}
					_, err := s.Place(t.Context(), cart("c", "free", "held"))
					return "held " + string(fault.CodeOf(err))
				}))
				if got["free "] != 20 || got["held busy"] != 20 {
					t.Errorf("got %v", got)
				}

				timeouts := s.db.Stats.LockTimeouts.Load()
				parked := make(chan fault.Code)
				go func() { parked <- s.outcome(cart("c", "held")) }()
				s.buy("c", "free")
				if more := s.db.Stats.LockTimeouts.Load() - timeouts; more != 0 {
					t.Errorf("%d more transactions waited for a row that was known to be held", more)
				}
				release()
				if code := <-parked; code != "" {
					t.Errorf("after the release, the parked order got %s", code)
				}
				s.expect("held", 99, 1)
				s.expect("free", 79, 21)
			})
		}
	}
}

func TestHeldRowsStopOnlyTheirOwnStepsAndExpiry(t *testing.T) {
	s := newShop(t)
	s.add("held", 10)
	s.add("free", 10)
	heldOrder, heldProduct, payable, free := s.buy("c", "free"), s.buy("c", "held"), s.buy("c", "held"), s.buy("c", "free")
	testdb.Exec(t, s.db, "UPDATE orders SET expires_at = NOW(6)")
	releaseOrder := s.holdRows("SELECT 1 FROM orders WHERE id = ? FOR UPDATE", heldOrder)
	releaseProduct := s.holdRows("SELECT 1 FROM product WHERE sku = 'held' FOR UPDATE")

	s.step(payable, order.Pay) // paying in time needs no product
	testdb.Eventually(t, "the free order has expired", func() bool {
		s.check(s.ExpireHolds(t.Context()))
		return s.get(free).Status == order.Expired
	})
	s.check(s.ExpireHolds(t.Context())) // by now it has met both held rows
	timeouts := s.db.Stats.LockTimeouts.Load()
	for _, code := range shoptest.AtOnce(2, func(i int) fault.Code {
		_, err := s.Apply(t.Context(), order.Change{ID: []string{heldOrder, heldProduct}[i], Step: order.Cancel})
		return fault.CodeOf(err)
	}) {
		if code != fault.Busy {
			t.Errorf("cancelling behind a held row gave %q", code)
		}
	}
	if more := s.db.Stats.LockTimeouts.Load() - timeouts; more != 0 {
		t.Errorf("%d more steps waited, with their other rows locked, for one that was known to be held", more)
	}
	releaseOrder()
	releaseProduct()
	s.step(heldOrder, order.Cancel)
	s.step(heldProduct, order.Cancel)
	s.expect("held", 9, 1)
	s.expect("free", 10, 0)
}

func TestAnnouncementsShareTheirTransaction(t *testing.T) {
	var fail atomic.Bool
	var heard []string
	s := newShop(t, func(_ *shop, c *order.Config) {
		c.Announce = func(_ context.Context, _ *store.Tx, announcements []order.Announcement) error {
			if fail.Load() {
				return context.DeadlineExceeded
			}
			for _, n := range announcements {
				heard = append(heard, fmt.Sprint(n.Event.Kind, " ", n.Order.Status))
			}
			return nil
		}
	})
	s.add("a", 2)
	id := s.buy("c", "a")
	fail.Store(true)
	_, payErr := s.change(order.Change{ID: id, Step: order.Pay})
	if code := s.outcome(cart("c", "a")); code == "" || payErr == nil || s.get(id).Status != order.Pending {
		t.Errorf("writes went on without their announcements: %q, %v", code, payErr)
	}
	fail.Store(false)
	s.step(id, order.Pay, order.Pay)
	if got := fmt.Sprint(heard); got != "[placed pending paid paid]" {
		t.Errorf("heard %s", got)
	}
	s.expect("a", 1, 1)
}

func TestThePriceIsThatOfTheMomentOfSale(t *testing.T) {
	for _, strategy := range []string{"cas", "atomic", "unique-index"} { // under for-update, the edit would wait
		t.Run(strategy, func(t *testing.T) {
			var once sync.Once
			other := newShop(t)
			s := other.peer(placing(strategy), beforeWrite(func() {
				once.Do(func() { other.edit("a", func(d *catalog.Details) { d.Price = 250 }) })
			}))
			other.add("a", 5)
			if o := s.get(s.buy("c", "a", "a")); o.Total != 500 || len(o.Lines) != 1 || o.Lines[0] != (order.Line{SKU: "a", Quantity: 2, Price: 250}) {
				t.Errorf("got %+v", o)
			}
		})
	}
}

func TestHoldsFollowTheRequestThenTheShop(t *testing.T) {
	s := newShop(t, func(_ *shop, c *order.Config) { c.Hold = func() time.Duration { return time.Hour } })
	s.add("a", 2)
	for asked, want := range map[time.Duration]time.Duration{0: time.Hour, time.Minute: time.Minute} {
		r := cart("c", "a")
		r.Hold = asked
		placed, err := s.try(r)
		s.check(err)
		if o := s.get(placed.ID); o.ExpiresAt.Sub(o.CreatedAt) != want || !o.ExpiresAt.Equal(placed.ExpiresAt) {
			t.Errorf("asked for %v, got %v to %v", asked, o.CreatedAt, o.ExpiresAt)
		}
	}
}

func TestARetryThatRunsOutOfTimeIsBusy(t *testing.T) {
	s := openShop(t, migrated(t))
	s.add("a", 10)
	request := cart("c", "a")
	_, err := s.try(request)
	s.check(err)
	testdb.Exec(t, s.db, "CREATE TRIGGER slow BEFORE INSERT ON orders FOR EACH ROW SET @slept = SLEEP(3.1)")
	if _, err := s.Place(t.Context(), request); err == nil || store.Refusal(err).RetryAfter == 0 {
		t.Errorf("got %v, want to be asked to send it again", err)
	}
	if placed, err := s.try(request); err != nil || !placed.Replayed {
		t.Errorf("sent again: got %+v, %v", placed, err)
	}
	s.expect("a", 9, 1)
}

func TestASmallOrderDoesNotWaitForALargeOne(t *testing.T) {
	s := newShop(t)
	s.add("a", 1)
	var first atomic.Bool
	busy, proceed := make(chan struct{}), make(chan struct{})
	node := s.peer(func(_ *shop, c *order.Config) {
		c.Observe = func(order.BatchReport) {
			if first.CompareAndSwap(false, true) {
				close(busy)
				<-proceed
			}
		}
	})
	skus := make([]string, 200)
	for i := range skus {
		skus[i] = fmt.Sprint("sku-", i)
	}
	var callers sync.WaitGroup
	defer callers.Wait()
	defer close(proceed)
	callers.Go(func() { node.outcome(cart("large", skus...)) })
	<-busy
	var placed atomic.Bool
	callers.Go(func() {
		_, err := node.Place(t.Context(), cart("small", "a"))
		placed.Store(err == nil)
	})
	testdb.Eventually(t, "the small order is placed", placed.Load)
}
