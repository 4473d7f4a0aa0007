package main

import (
	"context"
	"fmt"
	"net/url"

	"github.com/shop/shop/internal/admin"
	"github.com/shop/shop/internal/auth"
	"github.com/shop/shop/internal/store"
)

type adminCommand struct {
	Database `embed:""`
	URL      string `name:"url" default:"http://127.0.0.1:8080" help:"The shop's address, as your browser reaches it."`
	Demo     bool   `help:"Make the link for the demo shop."`
}

func (a *adminCommand) Run(ctx context.Context, out console) error {
	site, err := url.Parse(a.URL)
	if err != nil || site.Host == "" || site.Scheme != "http" && site.Scheme != "https" {
		return fmt.Errorf("--url must be an address such as https://shop.example, not %q", a.URL)
	}
	if a.Demo {
		a.useDemoFolder()
	}
	return a.existing(ctx, func(db *store.DB) error {
		secret, err := auth.Merchants{DB: db}.NewLink(ctx)
		if err != nil {
			return err
		}
		fmt.Fprintf(out.Err, "Open this link within %.0f minutes. It works once.\n", auth.AdminLinkLife.Minutes())
		_, err = fmt.Fprintln(out.Out, site.Scheme+"://"+site.Host+admin.LinkPath(secret))
		return err
	})
}
