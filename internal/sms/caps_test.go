package sms

import (
	"bytes"
	"fmt"
	"log/slog"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/test/testdb"
)

// sameDay keeps a test of daily caps from straddling midnight.
func sameDay() {
	if left := time.Until(time.Now().Truncate(day).Add(day)); left < 2*time.Minute {
		time.Sleep(left + time.Second)
	}
}

func TestCapsAreExactAcrossNodesAndStrategies(t *testing.T) {
	sameDay()
	for name, c := range map[string]struct {
		caps    Caps
		address func(i int) string
		want    int
	}{
		"shop":              {Caps{CodesPerPhone: 5, CodesPerAddress: 5, CodesPerShop: 17}, func(i int) string { return fmt.Sprint("192.0.2.", i) }, 17},
		"IPv4":              {Caps{CodesPerAddress: 7, CodesPerShop: 99}, func(i int) string { return []string{"192.0.2.1", "::ffff:192.0.2.1"}[i%2] }, 7},
		"two IPv6 networks": {Caps{CodesPerAddress: 7}, func(i int) string { return fmt.Sprintf("2001:db8:0:%d%02x::1", i/40, i) }, 14},
		"one IPv6 /48":      {Caps{CodesPerAddress: 2}, func(i int) string { return fmt.Sprintf("2001:db8:0:%x00::1", i) }, 20},
		"API callers":       {Caps{CodesPerAddress: 7}, func(int) string { return "" }, 80},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dsn := testdb.DSN(t)
			nodes := []node{newNode(t, dsn, Config{Caps: c.caps}), newNode(t, dsn, Config{Caps: c.caps})}
			got := atOnce(80, func(i int) error {
				return nodes[i%2].send(strategyNames[i/2%len(strategyNames)], phoneNumber(i), c.address(i))
			})
			if got[""] != c.want || got[fault.TooSoon] != 80-c.want || nodes[0].count("outbox") != c.want || nodes[0].count("sms_code") != c.want {
				t.Fatalf("%v and %d messages, want %d", got, nodes[0].count("outbox"), c.want)
			}
		})
	}
}

func TestAPhonesCapOutlastsPruningButNotTheDay(t *testing.T) {
	t.Parallel()
	sameDay()
	n := newNode(t, testdb.DSN(t), Config{Caps: Caps{CodesPerPhone: 3}})
	for _, want := range []fault.Code{"", "", "", fault.TooSoon} {
		wantCode(t, n.send("for-update", testPhone, ""), want)
		n.age(25 * time.Hour)
		must(t, n.Prune(t.Context()))
	}
	testdb.Exec(t, n.db, "UPDATE sms_quota SET day = day - INTERVAL 2 DAY")
	must(t, n.send("cas", testPhone, ""))
	must(t, n.Prune(t.Context()))
	if n.count("sms_quota") != 1 {
		t.Fatal("the old day's count was kept")
	}
}

func TestTheShopsCapIsLoggedOnceAndSparesNotices(t *testing.T) {
	sameDay()
	var log bytes.Buffer
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
	n := newNode(t, testdb.DSN(t), Config{Caps: Caps{CodesPerShop: 2, Notices: 5}})
	for i, want := range []fault.Code{"", "", fault.TooSoon, fault.TooSoon} {
		wantCode(t, n.send("cas", phoneNumber(i), ""), want)
		usage, err := n.Usage(t.Context())
		if lines := strings.Count(log.String(), "cap on SMS codes"); err != nil || usage.Codes.Reached() != (i > 0) || lines != min(i, 1) {
			t.Fatalf("after request %d: %+v, %v, log %q", i, usage, err, log.String())
		}
	}
	for i := range 8 {
		must(t, n.notify(Notice{fmt.Sprint(i), "paid", testPhone, fmt.Sprint(i)}))
	}
	n.drain()
	got := map[string]int{"codes": n.count("sms_inbox WHERE kind = 'code'"), "notices": n.count("sms_inbox WHERE kind = 'paid'"), "over": n.count("outbox WHERE state = 'failed'")}
	if usage, err := n.Usage(t.Context()); err != nil || !usage.Notices.Reached() || !maps.Equal(got, map[string]int{"codes": 2, "notices": 5, "over": 3}) {
		t.Fatalf("%v, %+v, %v", got, usage, err)
	}
}

func TestOneNetworkCannotUseUpAPhonesCodes(t *testing.T) {
	t.Parallel()
	sameDay()
	n := newNode(t, testdb.DSN(t), Config{Caps: Caps{CodesPerPhone: 10, CodesPerAddress: 50}})
	for i := range 10 {
		var want fault.Code
		if i >= 4 {
			want = fault.TooSoon
		}
		err := n.send("cas", testPhone, fmt.Sprintf("2001:db8:0:%x00::1", i))
		if wantCode(t, err, want); err != nil && !strings.Contains(err.Error(), "another network") {
			t.Fatal(err)
		}
		n.age(CoolDown)
	}
	must(t, n.send("cas", testPhone, "192.0.2.1"))
}
