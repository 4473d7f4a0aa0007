package app

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/shop/shop/internal/event"
	"github.com/shop/shop/internal/job"
	"github.com/shop/shop/internal/payment"
	"github.com/shop/shop/internal/payment/stripe"
)

// StripeFlags set up Stripe Checkout.
type StripeFlags struct {
	Key           string `name:"stripe-key" placeholder:"sk_" help:"Stripe's secret or restricted key, which turns Stripe Checkout on. Prefer the environment to the flag."`
	WebhookSecret string `name:"stripe-webhook-secret" placeholder:"whsec_" help:"The signing secret of the webhook to /hooks/stripe. Prefer the environment to the flag."`
	URL           string `name:"stripe-url" placeholder:"URL" help:"An address to call in place of Stripe's own."`
	Rate          int    `name:"stripe-rate" default:"20" help:"Most calls a second to each of Stripe's endpoints, from all nodes together."`
}

// validateStripe quotes no value, since a secret may have been given in the wrong place.
func (c *Config) validateStripe() error {
	switch f := c.Stripe; {
	case f.Key == "" && f.WebhookSecret != "" && !c.Demo:
		return errors.New("--stripe-webhook-secret needs --stripe-key")
	case f.Key == "":
		return nil
	case !isSecret(f.Key, "sk_") && !isSecret(f.Key, "rk_"):
		return errors.New("--stripe-key must be a secret or restricted key, which begins with sk_ or rk_ and has no spaces")
	case !isSecret(f.WebhookSecret, "whsec_"):
		return errors.New("--stripe-key needs --stripe-webhook-secret, which begins with whsec_: Stripe shows it once you add a webhook to /hooks/stripe")
	case c.Site() == "":
		return errors.New("--stripe-key needs --public-url or --domain, so that buyers can return from Stripe")
	case c.Demo && !strings.Contains(f.Key, "_test_"):
		return errors.New("--demo takes only a test key of Stripe's, since its products are not real")
	case f.URL != "" && !isOrigin(f.URL):
		return errors.New("--stripe-url must be an address such as https://api.stripe.com, with no path")
	case f.Rate < 1:
		return errors.New("--stripe-rate must be at least 1")
	}
	return nil
}

func isSecret(value, prefix string) bool {
	rest, ok := strings.CutPrefix(value, prefix)
	return ok && rest != "" && !strings.ContainsFunc(rest, func(r rune) bool { return r <= ' ' || r > '~' })
}

// mountPayments chooses the provider. Without one, buyers pay by hand, and nothing runs.
func (a *App) mountPayments(ctx context.Context) error {
	config := payment.Config{Orders: a.Orders, Settings: a.Settings, Site: a.Config.Site()}
	var client *stripe.Client
	if a.Config.Stripe.Key != "" {
		client = stripe.New(stripe.Account(a.Config.Stripe))
		config.Provider = client
	} else if a.Config.Demo {
		config.Provider = payment.Demo{}
	}
	if a.Payments = payment.New(a.DB, config); config.Provider == nil {
		return nil
	}
	if client != nil {
		a.Router.POST("/hooks/stripe", gin.WrapF(client.Hook(a.Payments.Receive)))
	}
	a.jobs = append(a.jobs,
		job.Job{Name: "work-payments", Every: 250 * time.Millisecond, Run: a.Payments.Work},
		job.Job{Name: "poll-payments", Every: 10 * time.Second, Run: a.Payments.Poll},
		job.Job{Name: "catch-up-payments", Every: 6 * time.Hour, Run: a.Payments.CatchUp},
		job.Job{Name: "prune-payments", Every: time.Hour, Run: a.Payments.Prune},
	)
	return a.addReader(ctx, "payments", payment.EventTypes(), func(ctx context.Context, reader *event.Reader) error {
		return reader.Follow(ctx, payment.OrdersChanged)
	})
}
