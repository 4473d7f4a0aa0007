package storefront_test

import (
	"strings"
	"testing"

	"github.com/shop/shop/internal/app"
	"github.com/shop/shop/internal/settings"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

// open builds a node and closes it again.
func open(t *testing.T, dsn string, demo bool) error {
	config := app.DefaultConfig(dsn)
	config.Demo = demo
	node, err := app.New(t.Context(), config)
	if err != nil {
		return err
	}
	return node.Close()
}

func TestDemoNodesStartTogetherAndFillOnce(t *testing.T) {
	t.Parallel()
	dsn := testdb.DSN(t)
	for _, err := range shoptest.AtOnce(3, func(int) error { return open(t, dsn, true) }) {
		if err != nil {
			t.Fatal(err)
		}
	}
	node := shoptest.Start(t, dsn, demo)
	s := newShopper(t, node)
	s.buy("LANTERN")
	testdb.Exec(t, node.DB, "UPDATE product SET sale_starts_at = NOW(6) WHERE sku = 'WATCH'")
	if err := open(t, dsn, true); err != nil {
		t.Fatal(err)
	}
	s.get("/product?sku=LANTERN").want(200, "Only 2 left")
	s.get("/product?sku=WATCH").want(200, "On sale in")
	if names := s.browse("/"); len(names) != 12 {
		t.Errorf("the demo lists %q", names)
	}
	shoptest.Audit(t, node.DB)

	if err := open(t, dsn, false); err == nil || !strings.Contains(err.Error(), "add --demo") {
		t.Errorf("serving the demo as a real shop: %v", err)
	}
}

func TestDemoRefusesARealShop(t *testing.T) {
	t.Parallel()
	withProduct, withSettings := start(t), start(t)
	withProduct.AddProduct("REAL", 1)
	if err := withSettings.Settings.Update(t.Context(), func(s *settings.Settings) { s.Currency = "EUR" }); err != nil {
		t.Fatal(err)
	}
	for _, node := range []*shoptest.Node{withProduct, withSettings} {
		if err := open(t, node.Config.DSN, true); err == nil || !strings.Contains(err.Error(), "needs an empty database") {
			t.Errorf("got %v", err)
		}
		if err := open(t, node.Config.DSN, false); err != nil {
			t.Errorf("after the refusal: %v", err)
		}
		if n := testdb.Value[int](t, node.DB, "SELECT COUNT(*) FROM product WHERE sku <> 'REAL'"); n != 0 {
			t.Errorf("%d demo products were added", n)
		}
	}
}
