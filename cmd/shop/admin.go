package main

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"strings"

	"github.com/shop/shop/internal/admin"
	"github.com/shop/shop/internal/app"
	"github.com/shop/shop/internal/auth"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/weburl"
)

type adminCommand struct {
	ShopOrDemo `embed:""`
	URL        string `name:"url" help:"The shop's address, as your browser reaches it. The default comes from SHOP_PUBLIC_URL, SHOP_DOMAIN or SHOP_ADDR, or is http://127.0.0.1:8080."`
}

func (a *adminCommand) Run(ctx context.Context, out console) error {
	address := cmp.Or(a.URL, servedAt())
	site, ok := weburl.Parse(address)
	if !ok {
		return fmt.Errorf("--url must be an address such as https://shop.example, not %q", address)
	}
	return a.database().existing(ctx, func(db *store.DB) error {
		secret, err := auth.Merchants{DB: db}.NewLink(ctx)
		if err != nil {
			return err
		}
		fmt.Fprintf(out.Err, "Open this link within %.0f minutes. It works once.\n", auth.AdminLinkLife.Minutes())
		_, err = fmt.Fprintln(out.Out, site.Scheme+"://"+site.Host+admin.LinkPath(secret))
		return err
	})
}

// servedAt is the address of a `shop serve` that has this environment.
func servedAt() string {
	config := app.Config{PublicURL: os.Getenv("SHOP_PUBLIC_URL")}
	config.HTTPS.Domain = strings.FieldsFunc(os.Getenv("SHOP_DOMAIN"), func(r rune) bool { return r == ',' })
	if site := config.Site(); site != "" {
		return site
	}
	host, port, _ := net.SplitHostPort(os.Getenv("SHOP_ADDR")) // both are empty if it is unset
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, cmp.Or(port, "8080"))
}
