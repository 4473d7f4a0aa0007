package payment_test

import (
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/test/browsertest"
	"github.com/shop/shop/internal/test/smtptest"
)

func TestFromAnEmptyShopToAPartlyRefundedOrderInGerman(t *testing.T) {
	t.Parallel()
	smtp := smtptest.New(t, smtptest.Plain)
	s, site := newPublicShop(t, withEmail(smtp))
	s.withWebhooks()
	fill := func(b *browsertest.Browser, values map[string]string) {
		for input, value := range values {
			b.Fill(`[name="`+input+`"]`, value)
		}
	}
	has := func(text string, parts ...string) {
		t.Helper()
		text = strings.Join(strings.Fields(text), " ")
		for _, part := range parts {
			if !strings.Contains(text, part) {
				t.Errorf("%q is not in: %s", part, text)
			}
		}
	}

	desk := s.merchant()
	desk.Open("/admin/settings")
	has(desk.Text("main"), "Buyers pay through Stripe")
	fill(desk, map[string]string{"name": "Hutladen", "currency": "EUR", "language": "de"})
	desk.Click("#prices_include_tax")
	desk.Press("Save the settings")
	desk.Press("Add a zone")
	fill(desk, map[string]string{"name": "Home", "countries": "Germany, Austria", "shipping": "4,76", "tax_rates": "standard 19"})
	desk.Press("Save the zone")
	desk.Open("/admin/products/new")
	fill(desk, map[string]string{"sku": "HAT", "stock": "5", "name": "Filzhut", "price": "23,80"})
	desk.Press("Add the product")
	s.eventually("both nodes have the zone", func() bool { return len(s.a.Settings.Get().Zones)+len(s.b.Settings.Get().Zones) == 2 })

	phone := browsertest.New(t, site)
	phone.Phone()
	phone.Open("/")
	phone.Press("Filzhut")
	has(phone.Text("main"), "23,80 €", "Inkl. MwSt.")
	phone.Fill("#quantity", "2")
	phone.Press("In den Warenkorb")
	phone.Press("Zur Kasse")
	fill(phone, map[string]string{"name": "A Shopper", "email": "shopper@example.com", "line1": "Ring 1", "postcode": "1010", "city": "Wien"})
	phone.Fill("#country", "AT")
	phone.See("Versand: Österreich")
	has(phone.Text("#quote"), "Zwischensumme 47,60 €", "Österreich 4,76 €", "Gesamt 52,36 €", "Enthält 8,36 € MwSt.")
	phone.Press("Zahlungspflichtig bestellen")
	b := &buyer{shop: s, id: path.Base(phone.Path())}
	phone.Click("#pay")
	phone.See("5236 eur, open")
	phone.Click("#pay")
	phone.See("Vielen Dank für Ihre Bestellung")
	b.want(order.Paid, 5236, 0)

	desk.Open("/admin/orders/" + b.id)
	fill(desk, map[string]string{"carrier": "DHL", "tracking": "00340434"})
	desk.Press("Mark shipped")
	desk.Press("Return or refund a part")
	fill(desk, map[string]string{"line-0.return": "1"})
	desk.Press("Review")
	has(desk.Text("main"), "€26.18 is refunded, of which €4.18 is tax")
	desk.Press("Confirm")
	s.settle()
	b.want(order.Shipped, 5236, 2618)
	s.wantRefunds(b.order().Payments[0].Reference, 2618)
	s.wantProblems()

	phone.See("Erstattung von")
	has(phone.Text("main"), "Ihre Bestellung ist unterwegs", "DHL 00340434", "Zurückgegeben: 1 × Filzhut", "Erstattung von 26,18 €",
		"Gesamt 52,36 €", "Enthält 8,36 € MwSt.", "1010 Wien Österreich")
	phone.Check("first-sale")

	emails := s.wantEmails(smtp, "Ihre Bestellung ist eingegangen", "Ihre Zahlung ist eingegangen", "Ihre Bestellung ist unterwegs", "Ihre Erstattung")
	for i, parts := range [][]string{{"52,36 €", "8,36 € MwSt."}, {"Zahlung über 52,36 €", "Österreich"}, {"00340434"}, {"Wir erstatten Ihnen 26,18 €"}} {
		has(emails[i].To, "shopper@example.com")
		has(emails[i].Text, parts...)
		has(emails[i].HTML, parts...)
	}
	desk.Open(regexp.MustCompile(`http\S+/open\?key=\w+`).FindString(emails[3].Text))
	has(desk.Text("main"), "Erstattung von 26,18 €")
}
