package sheet_test

import (
	"testing"
	"time"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/sheet"
)

type wanted struct {
	stock int64
	catalog.Details
}

func (s shop) wantProducts(want map[string]wanted) {
	s.t.Helper()
	all := must(s.Catalog.List(s.t.Context(), "", 100)).Items
	if len(all) != len(want) {
		s.t.Errorf("got %d products, want %d", len(all), len(want))
	}
	for _, p := range all {
		w := want[p.SKU]
		if w.LowStock == 0 {
			w.LowStock = catalog.DefaultLowStock
		}
		if got := (wanted{p.Stock, p.Details}); got != w {
			s.t.Errorf("%q:\n got %+v\nwant %+v", p.SKU, got, w)
		}
	}
}

func TestShopify(t *testing.T) {
	for _, name := range []string{"shopify-older.csv", "shopify-newer.csv"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newShop(t)
			summary := s.load(fixture(name), sheet.Options{})
			tee := func(variant string, position, price int64, picture string) catalog.Details {
				more := "https://img.example/back.jpg\nhttps://img.example/side.jpg"
				if picture != "tee.jpg" {
					more = "https://img.example/tee.jpg\n" + more
				}
				return catalog.Details{
					Name: "Café Tee", Group: "tee", Variant: variant, Position: position, Price: price,
					Description: "Soft & warm.\n\n• Cotton", Picture: "https://img.example/" + picture, MorePictures: more,
				}
			}
			s.wantProducts(map[string]wanted{
				"0042":       {3, tee("S / Blue", 1, 1950, "tee.jpg")},
				"TEE M/5'":   {0, tee("M / Blue", 2, 1950, "m.jpg")},
				"tee/L/Blue": {1200, tee("L / Blue", 3, 102100, "tee.jpg")},
				"mug":        {0, catalog.Details{Name: "Mug", Group: "mug", Position: 1, Price: 800, Hidden: true}},
			})
			wantNotes(t, summary.Notes,
				`row 3, SKU "TEE M/5'": its quantity is -2, so it starts at 0`,
				`row 4, SKU "tee/L/Blue": it has no SKU`,
				`row 6, SKU "mug": it has no quantity`,
				`row 6, SKU "mug": its SKU in the file, "0042", is another product's`,
				`row 6, SKU "mug": its picture is left out`)
			wantLine(t, summary, "New products start with 1,203 units")
		})
	}
}

func TestWooCommerce(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	summary := s.load(fixture("woocommerce.csv"), sheet.Options{})
	woolCap := func(variant string, position, price int64, hidden bool) catalog.Details {
		return catalog.Details{
			Name: "Cap", Group: "CAP", Variant: variant, Position: position, Price: price, Hidden: hidden,
			Description: "Wool.\n\nOne\nTwo", Picture: "https://img.example/cap.jpg", MorePictures: "https://img.example/top.jpg", LowStock: 2,
		}
	}
	s.wantProducts(map[string]wanted{
		"CAP-S":   {4, woolCap("S", 1, 1250, false)},
		"CAP/M":   {0, woolCap("M", 2, 1000, true)},
		"SCARF-1": {0, catalog.Details{Name: "Scarf", Group: "id:20", Variant: "1,5 m", Position: 1, Price: 3000, Hidden: true}},
		"id:30":   {0, catalog.Details{Name: "Café Album", Price: 900, Hidden: true, Untracked: true}},
	})
	wantNotes(t, summary.Notes, "no quantity", "no SKU", "parent's stock", "is -3", "no SKU", "sale price has dates",
		`row 8, SKU "SET": left out`, `row 9, SKU "FLAG": left out`)
}

func TestOwnColumns(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.load(fixture("own.csv"), sheet.Options{})
	rules := catalog.Rules{LimitPerCustomer: 2, SaleStartsAt: time.Date(2030, 3, 4, 10, 0, 0, 0, time.UTC)}
	s.wantProducts(map[string]wanted{
		"007":  {1200, catalog.Details{Name: "Café Boot", Variant: "42", Group: "boot", Price: 123450, Rules: rules}},
		"B-43": {3, catalog.Details{Name: "Café Boot", Variant: "43", Group: "boot", Position: 1, Price: 9990, Rules: rules}},
		"LACE": {40, catalog.Details{Name: `Laces, 48" long`, Price: 325, Hidden: true}},
	})
}

func TestDescriptionsBecomePlainText(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	for markup, want := range map[string]string{
		"a <b>bold</b>\n  word&nbsp;here":                    "a bold word here",
		"<h2>Care</h2>Wash<br>Dry<br/><br><br>Wear":          "Care\n\nWash\nDry\n\nWear",
		"<style>p{}</style><script>alert(1)</script><p>Hi":   "Hi",
		"<ul><li><p>One</p></li><li></li></ul>Two":           "• One\n\nTwo",
		"<table><tr><td>S</td><td>36</td><tr><td>M<td>38":    "S 36\nM 38",
		"1 < 2 &lt;b&gt; <!-- unseen --><img alt=x src=y>\a": "1 < 2 <b>",
	} {
		s.load(asCSV([][]string{{"Handle", "Title", "Body (HTML)", "Variant Price"}, {"h", "T", markup, "1"}}, ','), sheet.Options{})
		if got := s.get("h").Description; got != want {
			t.Errorf("%q: got %q, want %q", markup, got, want)
		}
	}
}
