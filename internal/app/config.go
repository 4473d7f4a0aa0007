package app

import (
	"cmp"
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/shop/shop/internal/lock"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/sms"
	"github.com/shop/shop/internal/stock"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/weburl"
)

const (
	minTokenBytes = 16
	maxMaxBatch   = 4096
)

// Config is how one node is set up. Its tags make the flags of `shop serve`.
type Config struct {
	Addr         string            `placeholder:"HOST:PORT" help:"Address to listen on: 127.0.0.1:8080 by default, or :443 with --domain."`
	PublicURL    string            `name:"public-url" placeholder:"URL" help:"The shop's own address, for links to it: https://DOMAIN by default with --domain."`
	Demo         bool              `help:"Serve a sample shop, with pretend payment and SMS, and the lab."`
	NoStorefront bool              `help:"Serve no pages for shoppers."`
	Hold         time.Duration     `placeholder:"15m" help:"How long an order's stock waits for payment. Overrides the shop's setting."`
	MaxBatch     int               `default:"512" help:"Most orders or sign-in codes in one transaction. 1 bypasses the queue."`
	Strategy     map[string]string `placeholder:"ENDPOINT=NAME" mapsep:"," help:"Default strategy of place-order, order-status or send-sms. Repeatable."`
	APIToken     string            `name:"api-token" help:"An admin token for the API. Prefer the environment to the flag."`
	TrustedProxy []string          `default:"127.0.0.0/8,::1/128" placeholder:"CIDR" help:"Proxies whose X-Forwarded-For is believed: those on this host by default."`

	HTTPS      HTTPSFlags      `embed:"" group:"HTTPS"`
	Storefront StorefrontFlags `embed:"" group:"Storefront"`
	Stripe     StripeFlags     `embed:"" group:"Stripe"`
	Messaging  MessagingFlags  `embed:"" group:"Messages"`
	Operation  OperationFlags  `embed:"" group:"Operation"`

	DSN string `kong:"-"`
	// No flag or request reaches the fields below: they are for Go code that builds its own nodes.
	Wrap    []func(driver.Connector) driver.Connector `kong:"-"`
	Recipes func(*store.DB, *lock.Locker) Recipes     `kong:"-"`
}

// Recipes take the place of an endpoint's safe strategies.
type Recipes struct {
	Place  []stock.Strategy
	Status []order.StatusStrategy
	SMS    *sms.Strategy
}

// DefaultConfig is what `shop serve` runs with when it is given no flags.
func DefaultConfig(dsn string) Config {
	config := Config{DSN: dsn}
	if err := kong.ApplyDefaults(&config); err != nil {
		panic(err) // a malformed tag
	}
	return config
}

// Site is the shop's own address, with no slash at its end, or "" if it has not been told.
func (c *Config) Site() string {
	if c.PublicURL == "" && len(c.HTTPS.Domain) > 0 {
		return "https://" + c.HTTPS.Domain[0]
	}
	return strings.TrimSuffix(c.PublicURL, "/")
}

// isOrigin reports whether address is a scheme and a host alone. Pages link to paths from the root.
func isOrigin(address string) bool {
	u, ok := weburl.Parse(address)
	return ok && address == u.Scheme+"://"+u.Host
}

// Validate refuses what is wrong without asking the database. kong calls it.
func (c *Config) Validate() error {
	for endpoint := range c.Strategy {
		if endpoint != order.PlaceEndpoint && endpoint != order.StatusEndpoint && endpoint != sms.Endpoint {
			return fmt.Errorf("--strategy: there is no endpoint %q; use %s, %s or %s", endpoint, order.PlaceEndpoint, order.StatusEndpoint, sms.Endpoint)
		}
	}
	switch {
	case c.PublicURL != "" && !isOrigin(c.Site()):
		return fmt.Errorf("--public-url must be an address such as https://shop.example.com, with no path, not %q", c.PublicURL)
	case len(c.HTTPS.Domain) > 0 && !strings.HasPrefix(c.Site(), "https://"):
		return errors.New("with --domain, --public-url must begin with https://")
	case c.Hold != 0 && (c.Hold < time.Second || c.Hold > order.MaxHold):
		return errors.New("--hold must be from 1s to 168h")
	case c.MaxBatch < 1 || c.MaxBatch > maxMaxBatch:
		return fmt.Errorf("--max-batch must be from 1 to %d", maxMaxBatch)
	case c.APIToken != "" && len(c.APIToken) < minTokenBytes:
		return fmt.Errorf("SHOP_API_TOKEN must have at least %d characters; `openssl rand -hex 24` makes one", minTokenBytes)
	}
	return cmp.Or(c.HTTPS.validate(), c.validateStripe())
}
