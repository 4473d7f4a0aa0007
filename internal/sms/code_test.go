package sms

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/lock"
	"github.com/shop/shop/internal/outbox"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/test/testdb"
)

func TestABurstForOnePhoneGetsOneCode(t *testing.T) {
	mixes := map[string][]string{"mixed": strategyNames}
	for _, name := range strategyNames {
		mixes[name] = []string{name}
	}
	for name, mix := range mixes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dsn := testdb.DSN(t)
			nodes := []node{newNode(t, dsn, Config{}), newNode(t, dsn, Config{})}
			spellings := []string{testPhone, "+1 (415) 555-0100", "001 415 555 0100", "+1.415.555.0100", "+1 415 5550100"}
			for round := 1; round <= 3; round++ { // a phone's first code follows no row; the others do
				got := atOnce(100, func(i int) error { return nodes[i%2].send(mix[i/2%len(mix)], spellings[i%5], "") })
				if !maps.Equal(got, map[fault.Code]int{"": 1, fault.TooSoon: 99}) || nodes[0].count("outbox") != round {
					t.Fatalf("round %d: %v, and %d messages", round, got, nodes[0].count("outbox"))
				}
				nodes[0].age(CoolDown)
			}
			conflicts := nodes[0].db.Stats.Conflicts.Load() + nodes[1].db.Stats.Conflicts.Load()
			if (name == "for-update" || name == "unique-index") && conflicts > 0 {
				t.Errorf("the guard let %d conflicts through", conflicts)
			}
		})
	}
}

// Both requests read the latest code before either inserts.
func TestOnlyTheUniqueSequenceStopsAnUnguardedRace(t *testing.T) {
	var seq atomic.Int64
	unchecked := func(ctx context.Context, tx *store.Tx, codes []Code) error {
		codes[0].Seq = seq.Add(1)
		return InsertNext(ctx, tx, codes)
	}
	for want, insert := range map[int]func(context.Context, *store.Tx, []Code) error{1: InsertNext, 2: unchecked} {
		n := newNode(t, testdb.DSN(t), Config{MaxBatch: 1})
		var bothRead sync.WaitGroup
		bothRead.Add(2)
		strategy := Strategy{Guard: lock.NewGuard(n.db, lock.Never), Insert: func(ctx context.Context, tx *store.Tx, codes []Code) error {
			bothRead.Done()
			bothRead.Wait()
			return insert(ctx, tx, codes)
		}}
		got := atOnce(2, func(int) error { _, err := n.SendCode(t.Context(), strategy, testPhone, Asker{}); return err })
		if got[""] != want || n.count("outbox") != want || n.db.Stats.Conflicts.Load() != int64(2-want) {
			t.Errorf("%v and %d messages, want %d", got, n.count("outbox"), want)
		}
	}
}

func TestPruningBetweenTheReadAndTheInsertDoublesNothing(t *testing.T) {
	t.Parallel()
	n := newNode(t, testdb.DSN(t), Config{})
	n.newCode(testPhone)
	n.age(25 * time.Hour)
	overtake := sync.OnceFunc(func() {
		must(t, n.Prune(t.Context()))
		n.newCode(testPhone)
	})
	_, err := n.SendCode(t.Context(), Strategy{Guard: lock.NewGuard(n.db, lock.Never), Insert: func(ctx context.Context, tx *store.Tx, codes []Code) error {
		overtake()
		return InsertNext(ctx, tx, codes)
	}}, testPhone, Asker{})
	wantCode(t, err, fault.TooSoon)
	if n.count("sms_code") != 1 || n.count("sms_code WHERE seq = 1") != 1 {
		t.Fatal("the old code was not pruned, or two new ones exist")
	}
}

func TestTheCoolDownCountsFromTheLastCode(t *testing.T) {
	t.Parallel()
	n := newNode(t, testdb.DSN(t), Config{})
	n.newCode(testPhone)
	n.age(30 * time.Second)
	refusal, _ := errors.AsType[*fault.Error](n.send("cas", testPhone, ""))
	if refusal == nil || refusal.Code != fault.TooSoon || refusal.RetryAfter <= 0 || refusal.RetryAfter > 30*time.Second {
		t.Fatalf("%#v", refusal)
	}
	must(t, n.send("cas", phoneNumber(1), ""))
	n.age(refusal.RetryAfter)
	must(t, n.send("cas", testPhone, ""))
}

func TestACodeWorksOnce(t *testing.T) {
	t.Parallel()
	dsn := testdb.DSN(t)
	nodes := []node{newNode(t, dsn, Config{}), newNode(t, dsn, Config{})}
	code := nodes[0].newCode(testPhone)
	wantCode(t, nodes[0].Verify(t.Context(), phoneNumber(1), code, Asker{}), fault.WrongCode)
	wantCode(t, nodes[0].Verify(t.Context(), testPhone, " ", Asker{}), fault.InvalidRequest)
	got := atOnce(40, func(i int) error {
		return nodes[i%2].Verify(t.Context(), "001 415 555 0100", code[:3]+" "+code[3:], Asker{})
	})
	if !maps.Equal(got, map[fault.Code]int{"": 1, fault.WrongCode: 39}) {
		t.Fatal(got)
	}
}

func TestFiveWrongTriesKillACode(t *testing.T) {
	t.Parallel()
	n := newNode(t, testdb.DSN(t), Config{})
	for guesses, want := range map[int]fault.Code{4: "", 5: fault.WrongCode, 60: fault.WrongCode} {
		number := phoneNumber(guesses)
		code := n.newCode(number)
		if got := atOnce(guesses, func(int) error { return n.Verify(t.Context(), number, "wrong", Asker{}) }); got[fault.WrongCode] != guesses {
			t.Fatal(got)
		}
		wantCode(t, n.Verify(t.Context(), number, code, Asker{}), want)
	}
	if n.count("sms_code WHERE tries <> 5") != 0 {
		t.Fatal("a code was tried more than five times")
	}
}

func TestACodeDiesOfAge(t *testing.T) {
	t.Parallel()
	n := newNode(t, testdb.DSN(t), Config{})
	code := n.newCode(testPhone)
	n.age(CodeLife)
	wantCode(t, n.Verify(t.Context(), testPhone, code, Asker{}), fault.WrongCode)
	n.drain()
	if n.count("sms_inbox") != 0 || n.count("outbox WHERE state = 'failed' AND body = ''") != 1 {
		t.Fatal("the dead code was sent or kept")
	}
}

func TestSettingTheClockBackEndsACodeAndItsCoolDown(t *testing.T) {
	t.Parallel()
	n := newNode(t, testdb.DSN(t), Config{})
	code := n.newCode(testPhone)
	n.age(-time.Hour)
	wantCode(t, n.Verify(t.Context(), testPhone, code, Asker{}), fault.WrongCode)
	code = n.newCode(testPhone)
	wantCode(t, n.send("cas", testPhone, ""), fault.TooSoon)
	must(t, n.Verify(t.Context(), testPhone, code, Asker{}))
}

func TestANewCodeReplacesTheOld(t *testing.T) {
	t.Parallel()
	n := newNode(t, testdb.DSN(t), Config{ShowCodes: true, ShopName: func() string { return "100% Wool" }})
	old := n.newCode(testPhone)
	code := old
	for code == old {
		n.age(CoolDown)
		code = n.newCode(testPhone)
	}
	n.drain()
	inbox, err := n.Inbox(t.Context(), "")
	if err != nil || len(inbox) != 1 || !strings.HasPrefix(inbox[0].Body, "100% Wool: Your sign-in code is "+code) {
		t.Fatalf("%+v, %v", inbox, err)
	}
	wantCode(t, n.Verify(t.Context(), testPhone, old, Asker{}), fault.WrongCode)
	must(t, n.Verify(t.Context(), testPhone, code, Asker{}))
}

func TestOnlyADemoShowsCodes(t *testing.T) {
	t.Parallel()
	dsn := testdb.DSN(t)
	shop, demo := newNode(t, dsn, Config{}), newNode(t, dsn, Config{ShowCodes: true})
	latest := func(n node) outbox.Entry {
		page, err := n.Messages(t.Context(), "001 415 555 0100", "", 10)
		must(t, err)
		return page.Items[0]
	}
	code := shop.newCode(testPhone)
	if e := latest(shop); e.Text != "" || e.State != outbox.Queued || e.Kind != KindCode {
		t.Errorf("%+v", e)
	}
	shop.drain()
	if e := latest(shop); e.Text != "" || e.State != outbox.Sent || !strings.Contains(latest(demo).Text, code) {
		t.Errorf("%+v, and in the demo %+v", e, latest(demo))
	}
	_, err := shop.Inbox(t.Context(), testPhone)
	wantCode(t, err, fault.NotFound)
}

func TestCodesAreRandomAndKeepLeadingZeros(t *testing.T) {
	seen := map[string]bool{}
	for range 1000 {
		seen[sixDigits.FindString(newSecret())] = true
	}
	if len(seen) < 980 || seen[""] {
		t.Fatalf("%d different codes in 1000; malformed: %v", len(seen), seen[""])
	}
}

func TestWithoutAProviderNothingIsQueued(t *testing.T) {
	t.Parallel()
	n := newNode(t, testdb.DSN(t), Config{})
	wantCode(t, n.send("cas", "+4915112345678", ""), fault.InvalidRequest)
	n.config.Provider = nil
	wantCode(t, n.send("cas", testPhone, ""), fault.NotConfigured)
	wantCode(t, n.Verify(t.Context(), testPhone, "123456", Asker{}), fault.NotConfigured)
	must(t, n.notify(Notice{"a", "paid", testPhone, "a"}))
	if n.Enabled() || n.count("outbox")+n.count("sms_notice")+n.count("sms_code") != 0 {
		t.Fatal("rows were written")
	}
}

func TestOnlyTheAskerCanTryOrReplaceACode(t *testing.T) {
	t.Parallel()
	n := newNode(t, testdb.DSN(t), Config{ShowCodes: true})
	owner := Asker{Browser: "owner"}
	receipt, err := n.SendCode(t.Context(), n.strategies.All[0], testPhone, owner)
	must(t, err)
	for _, stranger := range []Asker{{Browser: "stranger"}, {}} {
		for range MaxTries {
			wantCode(t, n.Verify(t.Context(), testPhone, receipt.Code, stranger), fault.WrongCode)
		}
	}
	n.age(CoolDown)
	n.newCode(testPhone)
	must(t, n.Verify(t.Context(), testPhone, receipt.Code, owner))
}

func TestACodeInAnyScriptIsAccepted(t *testing.T) {
	t.Parallel()
	n := newNode(t, testdb.DSN(t), Config{})
	for i, zero := range "٠۰०０𝟘" {
		code := strings.Map(func(r rune) rune { return zero + r - '0' }, n.newCode(phoneNumber(i)))
		must(t, n.Verify(t.Context(), phoneNumber(i), "\u200f"+code, Asker{}))
	}
	wantCode(t, n.send("cas", "+1 900 555 0100", ""), fault.InvalidRequest)
}

// The first request keeps its batch open, so that all the others share the next.
func TestABatchAnswersAsItsRequestsWouldInTurn(t *testing.T) {
	t.Parallel()
	sameDay()
	n := newNode(t, testdb.DSN(t), Config{Caps: Caps{CodesPerAddress: 3, CodesPerShop: 6}})
	var sizes []int
	strategy := n.strategies.All[0]
	strategy.Insert = func(ctx context.Context, tx *store.Tx, codes []Code) error {
		for deadline := time.Now().Add(time.Second); len(sizes) == 0 && n.queueOf(strategy).batches.Waiting() < 20 && time.Now().Before(deadline); {
			time.Sleep(time.Millisecond)
		}
		sizes = append(sizes, len(codes))
		return InsertNext(ctx, tx, codes)
	}
	got := atOnce(21, func(i int) error { // seven phones, each asked for three times from one of two addresses
		_, err := n.SendCode(t.Context(), strategy, phoneNumber(i%7), Asker{Address: fmt.Sprint("192.0.2.", i%7/5)})
		return err
	})
	if !maps.Equal(got, map[fault.Code]int{"": 5, fault.TooSoon: 16}) || n.count("sms_code") != 5 || len(sizes) > 2 {
		t.Fatalf("%v, in batches of %v", got, sizes)
	}
	if usage, err := n.Usage(t.Context()); err != nil || usage.Codes.Used != 5 {
		t.Fatalf("%+v, %v", usage, err)
	}
}

func TestRefusedRequestsWriteNoRow(t *testing.T) {
	t.Parallel()
	sameDay()
	n := newNode(t, testdb.DSN(t), Config{Caps: Caps{CodesPerPhone: 10, CodesPerAddress: 1}})
	must(t, n.send("for-update", testPhone, "192.0.2.1"))
	before := n.count("sms_quota")
	got := atOnce(60, func(i int) error { return n.send(strategyNames[i%3], phoneNumber(i), "192.0.2.1") })
	if got[fault.TooSoon] != 60 || n.count("sms_quota") != before {
		t.Fatalf("%v, and %d counters where there were %d", got, n.count("sms_quota"), before)
	}
}
