package admin

import (
	"cmp"
	"net/url"
	"strconv"
	"time"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/lang"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/settings"
)

const settingsPath = "/admin/settings"

// holdUnits go from large to small.
var holdUnits = []struct {
	Name    string
	Seconds int64
}{{"days", 86400}, {"hours", 3600}, {"minutes", 60}, {"seconds", 1}}

type settingsPage struct {
	Form, Zone form
	Units      []string
	Languages  []*lang.Language
	HasOrders  bool
	Provider   string // of payments
	FixedHold  time.Duration
}

func (a *Admin) showSettings(r *request) error { return a.renderSettings(r, settingsPage{}) }

func (a *Admin) renderSettings(r *request, p settingsPage) (err error) {
	if p.Form.Values == nil {
		p.Form.Values = settingsValues(r.Shop)
		p.Form.Set(shownInput, snapshot(r.Shop))
	}
	if p.Zone.Values == nil {
		p.Zone.Values = url.Values{"time_zone": {r.Merchant.Zone.String()}}
	}
	for _, unit := range holdUnits {
		p.Units = append(p.Units, unit.Name)
	}
	for _, code := range lang.Codes() {
		p.Languages = append(p.Languages, lang.Get(code))
	}
	p.FixedHold, p.Provider = a.FixedHold, a.Payments.Methods().Provider
	if p.HasOrders, err = a.Orders.HasOrders(r.ctx()); err != nil {
		return err
	}
	r.render("settings", p)
	return nil
}

func settingsValues(s settings.Settings) url.Values {
	values := url.Values{
		"name": {s.Name}, "currency": {string(s.Currency)}, "language": {s.Language},
		"payment_instructions": {s.PaymentInstructions}, "payment_link": {s.PaymentLink},
		"contact_email": {s.Contact.Email}, "contact_phone": {s.Contact.Phone}, "contact_address": {s.Contact.Address},
	}
	if s.PricesIncludeTax {
		values.Set("prices_include_tax", "on")
	}
	for _, unit := range holdUnits {
		if s.HoldSeconds%unit.Seconds == 0 {
			values.Set("hold", strconv.FormatInt(s.HoldSeconds/unit.Seconds, 10))
			values.Set("hold_unit", unit.Name)
			break
		}
	}
	return values
}

var settingsEditor = editor[settings.Settings]{settings.Fields, func(_ *request, s settings.Settings) url.Values {
	values := settingsValues(s)
	values.Set("hold", values.Get("hold")+" "+values.Get("hold_unit"))
	return values
}}

func (a *Admin) saveSettings(r *request) error {
	shown, err := settingsEditor.shown(r)
	if err != nil {
		return err
	}
	d, sent := decoder{Values: r.posted()}, shown
	sent.Name, sent.HoldSeconds = d.edited("name", shown.Name), d.holdSeconds()
	sent.PaymentInstructions, sent.PaymentLink = d.edited("payment_instructions", shown.PaymentInstructions), d.edited("payment_link", shown.PaymentLink)
	sent.Contact = settings.Contact{
		Email: d.edited("contact_email", shown.Contact.Email), Phone: d.edited("contact_phone", shown.Contact.Phone),
		Address: d.edited("contact_address", shown.Contact.Address),
	}
	sent.Language = cmp.Or(d.Get("language"), shown.Language)
	sent.PricesIncludeTax = d.ticked("prices_include_tax")
	sent.Currency, err = settings.ParseCurrency(d.Get("currency"))
	d.fail(err)
	if d.err == nil && sent.Currency != shown.Currency {
		rule := settings.CurrencyRule{HasOrders: a.Orders.HasOrders, AnyPrice: a.Catalog.AnyPrice}
		d.err = rule.Check(r.ctx(), r.Shop, sent.Currency, d.ticked("same_prices"))
	}
	if d.err == nil {
		d.err = a.Settings.Revise(r.ctx(), func(stored *settings.Settings) error {
			_, err := settingsEditor.apply(r, shown, sent, stored)
			return err
		})
	}
	if d.err == nil {
		r.redirect(settingsPath, "The settings are saved.")
	} else if !r.ask(d.err, settingsPath) {
		return a.renderSettings(r, settingsPage{Form: r.refused(d.err)})
	}
	return nil
}

func (d *decoder) holdSeconds() int64 {
	count := d.whole("hold")
	for _, unit := range holdUnits {
		if unit.Name == d.Get("hold_unit") && count >= 1 && count <= int64(order.MaxHold/time.Second)/unit.Seconds {
			return count * unit.Seconds
		}
	}
	d.fail(fault.Invalid("hold", "must be from 1 second to 7 days"))
	return 0
}

func (a *Admin) saveZone(r *request) error {
	d := decoder{Values: r.posted()}
	if err := a.Merchants.SetZone(r.ctx(), sessionCookie.Get(r.c), d.line("time_zone")); err != nil {
		return a.renderSettings(r, settingsPage{Zone: r.refused(err)})
	}
	r.redirect(settingsPath, "Times are now shown in %s. No sale has moved.", d.line("time_zone"))
	return nil
}
