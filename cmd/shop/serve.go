package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/shop/shop/internal/app"
)

type serveCommand struct {
	Database   `embed:""`
	app.Config `embed:""`
}

func (s *serveCommand) Run(ctx context.Context, line *kong.Context, out console) error {
	s.Operation.Apply(out.Err)
	if s.Demo {
		s.useDemoFolder()
	}
	if s.Demo && typed(line, "demo") {
		s.ignoreRealReceivers(line)
	}
	// Listening comes first: a port that is taken should not cost a database start.
	secure, addr := len(s.HTTPS.Domain) > 0, "127.0.0.1:8080"
	if secure {
		addr = ":443"
	}
	listener, err := listen(ctx, cmp.Or(s.Addr, addr), "--addr")
	if err != nil {
		return err
	}
	defer listener.Close()
	var plain net.Listener
	if secure && s.HTTPS.HTTPAddr != "" {
		if plain, err = listen(ctx, s.HTTPS.HTTPAddr, "--http-addr"); err != nil {
			return err
		}
		defer plain.Close()
	}
	return s.withDSN(ctx, func(dsn string) error {
		s.Config.DSN = dsn
		node, err := app.New(ctx, s.Config)
		if err != nil {
			return err
		}
		if s.Demo {
			defer mountLab(ctx, node)()
		}
		err = greet(ctx, node, cmp.Or(node.Config.Site(), siteURL(listener.Addr())), out)
		if err == nil && secure {
			err = node.ServeTLS(ctx, listener, plain)
		} else if err == nil {
			err = node.Serve(ctx, listener)
		}
		return errors.Join(err, node.Close())
	})
}

// ignoreRealReceivers keeps a demo that is started in a real shop's environment
// from announcing pretend payments to its warehouse, texting at its cost, or taking real money.
func (s *serveCommand) ignoreRealReceivers(line *kong.Context) {
	for flag, value := range map[string]*string{
		"webhook-url": &s.Messaging.WebhookURL, "sms-provider": &s.Messaging.SMSProvider, "smtp-url": &s.Messaging.SMTPURL, "stripe-key": &s.Stripe.Key,
	} {
		if *value != "" && !typed(line, flag) {
			slog.Warn("the demo takes this setting only as a flag, and ignores the environment's", "flag", "--"+flag)
			*value = ""
		}
	}
}

func listen(ctx context.Context, addr, flag string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", addr)
	switch {
	case errors.Is(err, os.ErrPermission):
		return nil, fmt.Errorf("%w; allow ports below 1024 with `sudo setcap cap_net_bind_service=+ep PATH/shop`, or choose another address with %s", err, flag)
	case err != nil:
		return nil, fmt.Errorf("%w; choose another address with %s", err, flag)
	}
	return listener, nil
}

// greet says where to go next.
func greet(ctx context.Context, node *app.App, site string, out console) error {
	adminLink, err := node.FirstAdminLink(ctx)
	if err != nil {
		return err
	}
	token, err := node.Tokens.CreateFirst(ctx)
	if err != nil {
		return err
	}
	var text strings.Builder
	fmt.Fprintf(&text, "shop is serving at %s\n\n", site)
	line := func(show bool, label, value string) {
		if show {
			fmt.Fprintf(&text, "  %-11s %s\n", label, value)
		}
	}
	line(!node.Config.NoStorefront, "Storefront", site+"/")
	line(node.Config.Demo, "Lab", site+"/lab")
	line(adminLink != "", "Admin", site+adminLink+"  (works once)")
	line(adminLink == "" && !node.Config.NoStorefront, "Admin", site+"/admin  (`shop admin` prints a link that signs you in)")
	line(true, "API", site+"/api/docs/")
	line(token != "", "API token", token+"  (shown only now)")
	_, err = fmt.Fprintln(out.Out, text.String())
	return err
}

func siteURL(addr net.Addr) string {
	if tcp, ok := addr.(*net.TCPAddr); ok && tcp.IP.IsUnspecified() {
		return fmt.Sprintf("http://localhost:%d", tcp.Port)
	}
	return "http://" + addr.String()
}
