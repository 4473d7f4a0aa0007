package bench

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"

	"github.com/shop/shop/internal/auth"
	"github.com/shop/shop/internal/lab/load"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/store"
)

// In these paths, {hot} is the best-selling product, and {sku}, {id} and {n} differ from request to request.
var (
	// Single things are read by a crowd.
	crowdPaths = [][2]string{
		{"read/product", "/api/v1/products/{sku}"},
		{"read/order", "/api/v1/orders/{id}"},
		{"storefront/live-stock", "/product?live=1&sku={hot}"},
		{"storefront/product-crowd", "/product?sku={hot}"},
		{"storefront/catalogue-crowd", "/"},
	}
	// Pages and lists are read by one client, to show how long each takes.
	pagePaths = [][2]string{
		{"list/products", "/api/v1/products"},
		{"list/movements", "/api/v1/products/{hot}/movements"},
		{"list/orders", "/api/v1/orders?cursor={id}"},
		{"list/orders-pending", "/api/v1/orders?status=pending"},
		{"list/orders-shipped", "/api/v1/orders?status=shipped"},
		{"list/orders-none", "/api/v1/orders?status=refunded"},
		{"list/orders-customer", "/api/v1/orders?customer=past-{n}"},
		{"storefront/catalogue", "/"},
		{"storefront/search", "/?q=navy+mug"},
		{"storefront/search-miss", "/?q=nothing{n}"},
		{"storefront/product", "/product?sku={sku}"},
		{"admin/dashboard", "/admin"},
		{"admin/products", "/admin/products"},
		{"admin/products-miss", "/admin/products?q=nothing{n}"},
		{"admin/product", "/admin/product?sku={hot}"},
		{"admin/orders", "/admin/orders?status=paid"},
		{"admin/orders-miss", "/admin/orders?q=nobody{n}"},
		{"admin/order", "/admin/orders/{id}"},
	}
)

func readWorkloads() []workload {
	var all []workload
	for connections, paths := range [][][2]string{0: crowdPaths, 1: pagePaths} {
		for _, p := range paths {
			all = append(all, workload{p[0], func(r *fixture) figures {
				r.duration /= 3
				return r.drive(r.reads(p[1], connections), r.serve())
			}})
		}
	}
	return all
}

func (r *fixture) reads(path string, connections int) traffic {
	recent, err := r.Orders.List(r.Context(), order.Filter{}, "", store.MaxPageSize)
	r.check(err)
	cookie := r.adminCookie()
	path = strings.ReplaceAll(path, "{hot}", sku(0))
	head, rest, _ := strings.Cut(path, "{")
	return traffic{status: http.StatusOK, connections: connections, build: func(i int, request *load.Request) {
		var varying string
		switch rest {
		case "sku}":
			varying = sku(r.uniform(i, 0))
		case "id}":
			varying = recent.Items[r.uniform(i, 0)%len(recent.Items)].ID
		case "n}":
			varying = fmt.Sprint(r.uniform(i, 0))
		}
		callAPI(request, http.MethodGet, "")
		request.Header.SetRequestURI(head + varying)
		if strings.HasPrefix(head, "/admin") {
			request.Header.Set("Cookie", cookie)
		}
	}}
}

func (r *fixture) adminCookie() string {
	merchants := auth.Merchants{DB: r.DB}
	link, err := merchants.NewLink(r.Context())
	r.check(err)
	session, err := merchants.SignIn(r.Context(), auth.SignInRequest{Secret: link, Key: rand.Text(), Name: "bench", Zone: "UTC"})
	r.check(err)
	return "shop_admin=" + session
}
