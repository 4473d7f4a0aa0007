package bench

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/lab/load"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/test/shoptest"
)

// The pages of a clothes shop. Each {word} differs from request to request, but for the orders' ids.
var (
	clothesPages = [][2]string{
		{"search/one-word", "/?q={fabric}"},
		{"search/name-and-variant", "/?q={fabric}+{garment}+{colour}"},
		{"search/rare", "/?q={model}"},
		{"search/chinese", "/?q={chinese}"},
		{"search/one-letter", "/?q=q"},
		{"search/miss", "/?q=nothing{n}"},
		{"search/never-together", "/?q=navy+ochre"}, // every group has both colours, and no product does
		{"catalogue/front", "/"},
		{"catalogue/any-page", "/?after={place}"},
		{"catalogue/first-colour-gone", "/?q=season"},
		{"catalogue/last-units", "/?q=outlet"},
		{"catalogue/sold-out", "/?q=archive"},
		{"storefront/product", "/product?sku={sku}"},
		{"storefront/live-stock", "/product?live=1&sku={sku}"},
		{"storefront/cart", "/cart"},
		{"storefront/checkout", "/checkout"},
		{"storefront/orders", "/orders"},
		{"admin/dashboard", "/admin"},
		{"admin/products", "/admin/products"},
		{"admin/products-low", "/admin/products?filter=low"},
		{"admin/products-search", "/admin/products?q={fabric}+{colour}"},
		{"admin/products-miss", "/admin/products?q=nothing{n}"},
		{"admin/product", "/admin/product?sku={sku}"},
		{"admin/orders", "/admin/orders?status=paid"},
		{"admin/orders-customer", "/admin/orders?customer=regular"},
		{"admin/orders-search", "/admin/orders?q=buyer"},
		{"admin/orders-miss", "/admin/orders?q=nobody{n}"},
		{"admin/order", "/admin/orders/{shipped}"},
		{"admin/order-exchange", "/admin/orders/{shipped}/exchange"},
		{"admin/order-edit", "/admin/orders/{pending}/edit"},
		{"admin/messages", "/admin/messages"},
	}
	clothesCrowds = [][2]string{
		{"crowd/front", "/"},
		{"crowd/search", "/?q={fabric}+{garment}+{colour}"},
		{"crowd/product", "/product?sku=" + clothesSKU(0)},
	}
)

// BenchmarkPages times the pages of a shop with 250,000 products in groups of 200, on one node.
func BenchmarkPages(b *testing.B) {
	r := newFixture(b, fillClothesShop(b, clothesShop), clothesShop, *duration)
	r.awaitQuiet()
	for _, w := range pageWorkloads(r.serve()) {
		b.Run(w.name, func(b *testing.B) { report(b, w.run(r.under(b))) })
	}
}

func TestEveryPageOfTheClothesShopAnswers(t *testing.T) {
	r := newFixture(t, fillClothesShop(t, tiny), tiny, 0)
	for _, w := range pageWorkloads(r.serve()) {
		t.Run(w.name, func(t *testing.T) {
			if f := w.run(r.under(t)); f.errors != 0 || f.rate <= 0 {
				t.Errorf("got %+v", f)
			}
		})
	}
}

// under gives the same shop to a part of the benchmark.
func (r *fixture) under(tb testing.TB) *fixture {
	part := *r
	part.TB = tb
	return &part
}

func pageWorkloads(node *shoptest.Process) (all []workload) {
	for _, p := range clothesPages {
		all = append(all, workload{p[0], func(r *fixture) figures {
			r.duration /= 4
			visits := r.visits(p[1])
			visits.connections, visits.requests = 1, 1
			r.drive(visits, node) // the first use of a template compiles it
			visits.requests = 0
			rows, start := r.rowsRead(), time.Now()
			f := r.drive(visits, node)
			return f.with("rows", float64(r.rowsRead()-rows)/(f.rate*time.Since(start).Seconds()))
		}})
	}
	all = append(all, workload{"catalogue/after-an-edit", func(r *fixture) figures { return r.pagesAfterEdits(node) }})
	for _, p := range clothesCrowds {
		all = append(all, workload{p[0], func(r *fixture) figures {
			return r.drive(r.visits(p[1]), node).with("MiB", r.residentMiB(node))
		}})
	}
	return append(all,
		workload{"crowd/orders", func(r *fixture) figures {
			return r.drive(r.ordersFor(clothesSKU(0)), node).with("MiB", r.residentMiB(node))
		}},
		workload{"catalogue/after-a-start", func(r *fixture) figures {
			start := time.Now()
			r.serve() // which waits for the first page
			return timed([]time.Duration{time.Since(start)}, time.Since(start))
		}})
}

// visits is traffic from a signed-in merchant who has ten products in a cart.
func (r *fixture) visits(path string) traffic {
	for _, status := range []order.Status{order.Pending, order.Shipped} {
		newest, err := r.Orders.List(r.Context(), order.Filter{Status: status}, "", 1)
		r.check(err)
		path = strings.ReplaceAll(path, "{"+string(status)+"}", newest.Items[0].ID)
	}
	cookies := r.adminCookie() + "; shop_guest=" + r.nonce + r.nonce + "; shop_cart=" + r.nonce
	for i := range 10 {
		cookies += "|1." + base64.RawURLEncoding.EncodeToString([]byte(clothesSKU(i*41)))
	}
	return traffic{status: http.StatusOK, build: func(i int, request *load.Request) {
		request.Header.SetRequestURI(placeholder.ReplaceAllStringFunc(path, func(name string) string { return url.QueryEscape(r.clothesWord(name, i)) }))
		request.Header.Set("Cookie", cookies)
	}}
}

var placeholder = regexp.MustCompile(`\{\w+\}`)

func (r *fixture) clothesWord(placeholder string, i int) string {
	switch placeholder {
	case "{fabric}":
		return r.pick(fabrics, i, 1)
	case "{garment}":
		return r.pick(garments, i, 2)
	case "{colour}":
		return r.pick(colours, i, 3)
	case "{model}":
		return r.pick(syllables, i, 1) + r.pick(syllables, i, 2)
	case "{chinese}":
		return r.pick(chineseGarments, i, 1) + " " + r.pick(chineseColours, i, 2)
	case "{place}":
		return base64.RawURLEncoding.EncodeToString([]byte(strings.ToLower(r.pick(cuts, i, 1)+" "+r.pick(fabrics, i, 2)) + "\n"))
	case "{sku}":
		return clothesSKU(r.uniform(i, 0))
	}
	return fmt.Sprint(r.uniform(i, 0))
}

// pagesAfterEdits times front pages that each find the index out of date.
func (r *fixture) pagesAfterEdits(node *shoptest.Process) figures {
	times := make([]time.Duration, 50)
	var total time.Duration
	for i := range times {
		_, err := r.Catalog.Update(r.Context(), clothesSKU(r.uniform(i, 0)), 0, func(d *catalog.Details) { d.Price++ })
		r.check(err)
		start := time.Now()
		r.awaitCatalogue(node)
		times[i] = time.Since(start)
		total += times[i]
	}
	return timed(times, total)
}

// rowsRead counts the rows and index entries that the server has read, for anyone.
func (r *fixture) rowsRead() (total int64) {
	rows, err := r.DB.Conn().QueryContext(r.Context(), "SHOW GLOBAL STATUS LIKE 'Handler_read%'")
	r.check(err)
	defer rows.Close()
	for rows.Next() {
		var name string
		var count int64
		r.check(rows.Scan(&name, &count))
		total += count
	}
	r.check(rows.Err())
	return total
}
