package admin

import (
	"context"
	"errors"
	"time"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/outbox"
	"github.com/shop/shop/internal/settings"
)

// A gap is something that a shop can sell without, and that most should set up.
type gap struct{ Name, Path, Effect string }

func (a *Admin) gaps(shop settings.Settings) (gaps []gap) {
	if len(shop.Zones) == 0 {
		gaps = append(gaps, gap{"A shipping zone", "/admin/settings/shipping", "Without one, the shop ships anywhere, free and untaxed."})
	}
	if !a.Email.Enabled() {
		gaps = append(gaps, gap{"Email", "/admin/messages#tests", "Buyers get no confirmation, and no link back to their order."})
	}
	if shop.Contact == (settings.Contact{}) {
		gaps = append(gaps, gap{"Contact details", "/admin/settings#contact_email", "Shoppers cannot see who sells, or how to reach you."})
	}
	return gaps
}

// channels says which have something to test.
type channels struct{ Email, SMS, Webhook, Payments bool }

func (a *Admin) channels() channels {
	return channels{Email: a.Email.Server != nil, SMS: a.SMS.Enabled(), Webhook: a.Webhook != nil, Payments: a.Payments.Methods().Provider != ""}
}

const testTimeout = 15 * time.Second

// testChannel tries a channel while the merchant waits, and so without the outbox and its retries.
func (a *Admin) testChannel(r *request) error {
	ctx, cancel := context.WithTimeout(r.ctx(), testTimeout)
	defer cancel()
	var err error
	var news string
	switch d, has := (decoder{Values: r.posted()}), a.channels(); {
	case d.Get("channel") == "email" && has.Email:
		news, err = "The mail server took the test email. See that it arrives, and not as spam.", a.Email.SendTest(ctx, d.line("email"))
	case d.Get("channel") == "sms" && has.SMS:
		news, err = "The SMS provider took the test text. See that it arrives.", a.SMS.SendTest(ctx, d.line("phone"))
	case d.Get("channel") == "webhook" && has.Webhook:
		news, err = "The receiver took the test webhook.", a.Webhook.SendTest(ctx)
	case d.Get("channel") == "payments":
		news, err = "The payment provider accepts the key.", a.Payments.Check(ctx)
	default:
		err = fault.New(fault.NotConfigured, "this shop has no such channel set up")
	}
	if failure, ok := errors.AsType[*outbox.Failure](err); ok {
		err = fault.New(fault.NotConfigured, "the test failed: %s", failure.Why)
	}
	if err != nil {
		return a.renderMessages(r, r.refused(err))
	}
	r.redirect("/admin/messages", "%s", news)
	return nil
}
