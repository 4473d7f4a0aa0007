package settings_test

import (
	"reflect"
	"testing"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/settings"
	"github.com/shop/shop/internal/test/testdb"
)

func TestMain(m *testing.M) { testdb.Main(m) }

func TestNodesFollowUpdatesAndLoseNone(t *testing.T) {
	db := testdb.New(t)
	load := func() *settings.Cache {
		cache, err := settings.Load(t.Context(), db)
		if err != nil {
			t.Fatal(err)
		}
		return cache
	}
	one, other := load(), load()
	if err := one.Update(t.Context(), func(s *settings.Settings) { s.Currency = "JPY" }); err != nil {
		t.Fatal(err)
	}
	if err := other.Update(t.Context(), func(s *settings.Settings) { s.PaymentLink = "https://pay.example/{id}?sum={total}&n={total_minor}" }); err != nil {
		t.Fatal(err)
	}
	go one.Follow(t.Context())
	testdb.Eventually(t, "both updates show", func() bool { return one.Get().PaymentURL("X", "N", 1250) == "https://pay.example/X?sum=1250&n=1250" })

	before := one.Get()
	for i, spoil := range []func(*settings.Settings){
		func(s *settings.Settings) { s.Name = "" },
		func(s *settings.Settings) { s.Currency = "money" },
		func(s *settings.Settings) { s.HoldSeconds = 0 },
		func(s *settings.Settings) { s.PaymentLink = "javascript:alert(1)" },
	} {
		if err := one.Update(t.Context(), spoil); fault.CodeOf(err) != fault.InvalidRequest || !reflect.DeepEqual(load().Get(), before) {
			t.Errorf("bad setting %d gave %v", i, err)
		}
	}
}
