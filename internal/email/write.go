package email

import (
	"cmp"
	htmltemplate "html/template"
	"slices"
	"strings"
	"sync"
	texttemplate "text/template"

	"github.com/shop/shop/internal/lang"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/settings"
	"github.com/shop/shop/web"
)

// An Email is what to say, as plain text in parts. Two templates lay it out, as text and as HTML.
type Email struct {
	ID, To string
	Shop   settings.Settings
	Lang   *lang.Language

	Subject, Heading string
	Paragraphs       []string
	Facts            []Row
	Pay, Link        Link
	Items            []Row
	Total            Row
	Tax              string

	paidFor bool // money has come for its order, so whoever caused it is no anonymous visitor
}

// A Row is a label and its value.
type Row struct{ Label, Value string }

// A Link is shown if it has a URL.
type Link struct{ Label, URL string }

var (
	textTemplate = sync.OnceValue(func() *texttemplate.Template {
		return texttemplate.Must(texttemplate.ParseFS(web.Files, "templates/email/email.txt"))
	})
	htmlTemplate = sync.OnceValue(func() *htmltemplate.Template {
		lines := func(text string) []string { return strings.Split(text, "\n") }
		return htmltemplate.Must(htmltemplate.New("email.html").Funcs(htmltemplate.FuncMap{"lines": lines}).ParseFS(web.Files, "templates/email/email.html"))
	})
)

// A writer fills in the email for one event.
type writer struct {
	*Email
	order, now *order.Order // as the event left it, and as it is
	event      order.Event
	labels     map[string]string // by SKU
}

func (w writer) write(kind string) {
	w.Heading = w.Lang.Text("email.heading." + kind)
	w.Link.Label = w.Lang.Text("email.open")
	w.fact("email.number", w.order.Number())
	switch kind {
	case placed:
		w.howToPay()
		w.summary()
	case paid:
		w.say("email.paid", "amount", w.money(w.order.Total))
		w.summary()
	case shipped:
		w.shipment(w.event.Shipment)
	case refunded:
		w.refund(w.event.Refund)
	case refundFailed:
		w.say("email.refund_failed", "amount", w.money(w.event.Amount))
	case expired:
		w.say("email.expired")
	case withdrawn:
		w.say("email.withdrawal", "number", w.order.Number(), "time", w.Lang.Time(w.event.At))
		w.summary()
	}
	w.Subject = w.Lang.Text("email.subject", "heading", w.Heading, "number", w.order.Number())
}

func (w writer) say(key string, args ...any) {
	w.Paragraphs = append(w.Paragraphs, w.Lang.Text(key, args...))
}

func (w writer) fact(key, value string) {
	if value != "" {
		w.Facts = append(w.Facts, Row{w.Lang.Text(key), value})
	}
}

func (w writer) money(minor int64) string { return w.Lang.Money(w.order.Currency, minor) }

func (w writer) units(sku string, quantity int64) string {
	return w.Lang.Number(quantity) + " × " + cmp.Or(w.labels[sku], sku)
}

// howToPay goes by the order as it is: an email that was held up must not ask for money that is no longer due.
func (w writer) howToPay() {
	o := w.now
	if o.Status != order.Pending || o.Total == 0 {
		w.say("email.placed")
		return
	}
	w.say("email.pay_by", "total", w.money(o.Total), "time", w.Lang.Time(o.ExpiresAt))
	if w.Shop.PaymentInstructions != "" {
		w.Paragraphs = append(w.Paragraphs, w.Shop.Instructions(o.ID, o.Number(), o.Total))
	}
	w.Pay = Link{w.Lang.Text("order.pay", "total", w.money(o.Total)), w.Shop.PaymentURL(o.ID, o.Number(), o.Total)}
	if w.Pay.URL == "" {
		w.Link.Label = w.Lang.Text("email.open_to_pay")
	}
}

func (w writer) summary() {
	o := w.order
	for _, line := range o.Lines {
		label := w.units(line.SKU, line.Quantity)
		if o.AwaitsPreorder(line) {
			label += " (" + w.Lang.Text("product.preorder") + ")"
		}
		w.Items = append(w.Items, Row{label, w.money(line.Price * line.Quantity)})
	}
	for _, charge := range o.Charges {
		w.Items = append(w.Items, Row{w.Lang.Text("order.charge." + string(charge.Kind)), w.money(charge.Amount)})
	}
	w.Total = Row{w.Lang.Text("cart.total"), w.money(o.Total)}
	if tax := o.IncludedTax(); tax > 0 {
		w.Tax = w.Lang.Text("email.tax_included", "tax", w.money(tax))
	}
	w.destination()
}

// destination is all that an email has of a shopper's own words. It waits for money, or anyone could write to strangers.
func (w writer) destination() {
	if w.paidFor {
		w.fact("order.ship_to", strings.TrimSpace(w.now.ShipName+"\n"+w.now.AddressText(w.Lang.Country)))
	}
}

func (w writer) shipment(s *order.Shipment) {
	if len(w.order.Waiting()) > 0 {
		w.Heading = w.Lang.Text("email.heading.partly_shipped")
		w.say("email.rest_follows")
	}
	w.fact("email.carrier", s.Carrier)
	w.fact("email.tracking", s.Tracking)
	w.destination()
	for _, u := range s.Lines {
		w.Items = append(w.Items, Row{Label: w.units(u.SKU, u.Quantity)})
	}
}

func (w writer) refund(r *order.RefundRecord) {
	w.say("email.refunded", "amount", w.money(r.Amount))
	if cause := w.refundCause(r); cause != "" {
		w.say("email.because." + string(cause))
	}
	for _, u := range r.Cancelled {
		w.Items = append(w.Items, Row{Label: w.Lang.Text("order.units_cancelled", "units", w.units(u.SKU, u.Quantity))})
	}
	for _, u := range r.Returned {
		w.Items = append(w.Items, Row{Label: w.Lang.Text("order.units_returned", "units", w.units(u.SKU, u.Quantity))})
	}
}

// refundCause gives the kind of payment that the shop could not keep, if a refund returns one. The merchant's own reason is not for the buyer.
func (w writer) refundCause(r *order.RefundRecord) order.EventKind {
	for _, e := range slices.Backward(w.order.Events) {
		if r.Extra && (e.Kind == order.EventDoublePayment || e.Kind == order.EventWrongPayment) || !r.Extra && e.Kind == order.EventNeedsRefund {
			return e.Kind
		}
	}
	return ""
}
