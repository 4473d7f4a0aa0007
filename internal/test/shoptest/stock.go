package shoptest

import (
	"crypto/rand"
	"net/http"
	"net/url"
	"time"

	"github.com/shop/shop/internal/api"
)

// AddLocation adds a location, or ends the test.
func (c *Client) AddLocation(code, name string) {
	c.t.Helper()
	Must[api.Location](c.t, c.Do(Call{Method: "POST", Path: "/locations", Body: api.Location{Code: code, Name: name}}), http.StatusCreated)
}

// Adjust changes a product's quantities under a new key, or ends the test.
func (c *Client) Adjust(sku string, change api.NewAdjustment) {
	c.t.Helper()
	change.Reason = "test"
	Must[api.Adjustment](c.t, c.Do(Call{Method: "POST", Path: "/products/" + url.PathEscape(sku) + "/adjustments", Key: rand.Text(), Body: change}), http.StatusCreated)
}

// Count sends the count of one product at main. A zero asOf is now.
func (c *Client) Count(sku string, onHand int64, asOf time.Time) Reply {
	body := api.NewCount{Counts: []api.ProductCount{{SKU: sku, OnHand: &onHand}}}
	if !asOf.IsZero() {
		body.AsOf.Set(asOf)
	}
	return c.Do(Call{Method: "POST", Path: "/counts", Body: body})
}
