package storefront

import (
	"net/http"
	"reflect"
	"testing"

	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/stock"
)

func FuzzCartCookie(f *testing.F) {
	f.Add("KEY|2.TVVH|1.Q1VQ", "TEE M/5'; é", uint32(3))
	f.Add("KEY|1.TVVH|1.TVVH", "MUG", uint32(0))
	f.Add(`K"EY|1.TVVH`, "MUG", uint32(1))
	f.Add("KEY|1000001.TVVH", "|1.", uint32(order.MaxQuantity))
	f.Fuzz(func(t *testing.T, cookie, sku string, units uint32) {
		c := decodeCart(cookie)
		if len(c.lines) > maxCartLines || (c.key == "") != (c.lines == nil) {
			t.Fatalf("%q gives %+v", cookie, c)
		}
		for i, line := range c.lines {
			if line.Quantity < 1 || line.Quantity > order.MaxQuantity || stock.CheckSKU("sku", line.SKU) != nil || c.index(line.SKU) != i {
				t.Fatalf("%q gives the line %+v", cookie, line)
			}
		}
		if stock.CheckSKU("sku", sku) == nil {
			c = c.with(sku, int64(units%(order.MaxQuantity+1)))
		}
		if written := c.encode(); len(c.lines) > 0 && len(written) <= maxCookieBytes {
			sent, err := http.ParseSetCookie((&http.Cookie{Name: "cart", Value: written}).String())
			if err != nil || !reflect.DeepEqual(decodeCart(sent.Value), c) {
				t.Fatalf("%+v comes back from a browser as %v, %v", c, sent, err)
			}
		}
	})
}
