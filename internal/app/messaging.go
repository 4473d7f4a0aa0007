package app

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/email"
	"github.com/shop/shop/internal/event"
	"github.com/shop/shop/internal/job"
	"github.com/shop/shop/internal/lang"
	"github.com/shop/shop/internal/lock"
	"github.com/shop/shop/internal/outbox"
	"github.com/shop/shop/internal/phone"
	"github.com/shop/shop/internal/sms"
	"github.com/shop/shop/internal/webhook"
)

// MessagingFlags set up SMS, email and webhooks.
type MessagingFlags struct {
	SMSProvider  string   `name:"sms-provider" placeholder:"NAME" help:"twilio, http (your own gateway), demo or none. The default is demo under --demo, and else none."`
	SMSCountries []string `name:"sms-countries" placeholder:"US" help:"Countries that may be texted, or * for all. Required with twilio and http."`

	SMSCodesPerPhone   uint32 `name:"sms-codes-per-phone" default:"10" help:"Most codes a day for one phone. 0 is no cap."`
	SMSCodesPerAddress uint32 `name:"sms-codes-per-address" default:"50" help:"Most codes a day for one shopper's IP address. 0 is no cap."`
	SMSCodesPerDay     uint32 `name:"sms-codes-per-day" default:"2000" help:"Most codes a day for the whole shop. 0 is no cap."`
	SMSNoticesPerDay   uint32 `name:"sms-notices-per-day" default:"0" help:"Most order notices a day, counted apart from codes. 0 is no cap."`

	TwilioAccountSID string `name:"twilio-account-sid" placeholder:"AC..." help:"The Twilio account."`
	TwilioAuthToken  string `name:"twilio-auth-token" placeholder:"TOKEN" help:"Its auth token. Prefer the environment to the flag."`
	TwilioFrom       string `name:"twilio-from" placeholder:"SENDER" help:"Its number, or the SID of a messaging service."`
	TwilioURL        string `name:"twilio-url" placeholder:"URL" help:"An address to call in place of Twilio's own."`

	SMSURL    string   `name:"sms-url" placeholder:"URL" help:"Where the http provider posts each text."`
	SMSSecret []string `name:"sms-secret" placeholder:"whsec_" help:"Signs those posts. Prefer the environment to the flag."`

	SMTPURL  string `name:"smtp-url" placeholder:"URL" help:"The server that takes emails to buyers: smtp://USER:PASSWORD@HOST:587, or smtps://. Prefer the environment to the flag."`
	MailFrom string `name:"mail-from" placeholder:"ADDRESS" help:"Who those emails are from."`

	WebhookURL    string       `name:"webhook-url" placeholder:"URL" help:"Where events of orders and stock are posted."`
	WebhookSecret []string     `name:"webhook-secret" placeholder:"whsec_" help:"Signs webhooks; give two while replacing one. Prefer the environment to the flag."`
	WebhookEvents []event.Type `name:"webhook-events" placeholder:"TYPE" help:"The types of event to post. The default is all but product.stock_changed."`
}

// Messaging is a node's SMS, email and webhooks.
type Messaging struct {
	Outbox        *outbox.Outbox
	Email         *email.Service
	Webhook       *webhook.Endpoint // nil without a receiver
	SMS           *sms.Service
	SMSStrategies lock.ByStrategy[sms.Strategy]
}

func (a *App) openMessaging(context.Context) error {
	m := &a.Messaging
	m.Outbox = outbox.New(a.DB)
	if err := errors.Join(a.openSMS(), a.chooseSMSStrategy()); err != nil {
		return err
	}
	a.loops = append(a.loops, m.SMS.Dispatch)
	a.jobs = append(a.jobs, job.Job{Name: "prune-messages", Every: time.Minute, Run: func(ctx context.Context) error {
		return errors.Join(m.Outbox.Prune(ctx), m.SMS.Prune(ctx))
	}})
	return nil
}

func (a *App) openSMS() error {
	flags := a.Config.Messaging
	config := sms.Config{
		Language:  func() *lang.Language { return a.Settings.Get().Lang() },
		Countries: flags.SMSCountries, ShowCodes: a.Config.Demo, ShopName: func() string { return a.Settings.Get().Name },
		MaxBatch: a.Config.MaxBatch,
		Caps: sms.Caps{
			CodesPerPhone: int64(flags.SMSCodesPerPhone), CodesPerAddress: int64(flags.SMSCodesPerAddress),
			CodesPerShop: int64(flags.SMSCodesPerDay), Notices: int64(flags.SMSNoticesPerDay),
		},
	}
	name := flags.SMSProvider
	if name == "" && a.Config.Demo {
		name = "demo"
	}
	if name == "demo" && len(config.Countries) == 0 {
		config.Countries = []string{phone.AnyCountry}
	}
	var err error
	if config.Provider, err = a.smsProvider(name); err != nil {
		return err
	}
	if a.Messaging.SMS, err = sms.New(a.DB, a.Messaging.Outbox, config); err != nil {
		return fmt.Errorf("--sms-countries: %w", err)
	}
	return nil
}

func (a *App) smsProvider(name string) (sms.Provider, error) {
	flags := a.Config.Messaging
	switch name {
	case "", "none":
		return nil, nil
	case "demo":
		if !a.Config.Demo {
			return nil, errors.New("--sms-provider demo shows every code to every visitor, so it needs --demo; a real shop uses twilio or http")
		}
		return sms.Demo(a.DB), nil
	case "twilio":
		provider, err := sms.Twilio(sms.TwilioAccount{SID: flags.TwilioAccountSID, AuthToken: flags.TwilioAuthToken, From: flags.TwilioFrom, URL: flags.TwilioURL})
		if err != nil {
			return nil, fmt.Errorf("--sms-provider twilio takes --twilio-account-sid, --twilio-auth-token and --twilio-from: %w", err)
		}
		return provider, nil
	case "http":
		gateway, err := webhook.NewEndpoint(flags.SMSURL, flags.SMSSecret)
		if err != nil {
			return nil, fmt.Errorf("--sms-provider http takes --sms-url and --sms-secret: %w", err)
		}
		return sms.Gateway(gateway.Send), nil
	default:
		return nil, fmt.Errorf("--sms-provider: there is no provider %q; use twilio, http, demo or none", name)
	}
}

func (a *App) chooseSMSStrategy() (err error) {
	m := &a.Messaging
	offered := sms.SafeStrategies(a.Locker, a.DB)
	if a.recipes.SMS != nil {
		offered = []sms.Strategy{*a.recipes.SMS}
	}
	m.SMSStrategies, err = lock.NewByStrategy(sms.Endpoint, a.Config.Strategy[sms.Endpoint], offered, func(s sms.Strategy) string { return s.Name })
	return err
}

func (a *App) smsAPI() api.SMS {
	return api.SMS{Service: a.Messaging.SMS, Strategies: a.Messaging.SMSStrategies}
}
