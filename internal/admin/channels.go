package admin

import (
	"context"
	"errors"
	"time"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/outbox"
)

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
