// Package settings keeps what a merchant can change while the shop runs.
package settings

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/lang"
	"github.com/shop/shop/internal/merge"
	"github.com/shop/shop/internal/money"
	"github.com/shop/shop/internal/weburl"
)

// Settings apply to every node. Their JSON is the stored form.
type Settings struct {
	Name                string         `json:"name"`
	Currency            money.Currency `json:"currency"`
	HoldSeconds         int64          `json:"hold_seconds"`
	PaymentInstructions string         `json:"payment_instructions"`
	// PaymentLink is a URL in which {id}, {number}, {total} and {total_minor} stand for the order's.
	PaymentLink string `json:"payment_link"`
	// Language is the code of the language that shoppers read.
	Language string  `json:"language"`
	Contact  Contact `json:"contact"`
	// Zones are where the shop ships to. Without any it ships anywhere, free and untaxed.
	Zones            []Zone `json:"zones,omitempty"`
	PricesIncludeTax bool   `json:"prices_include_tax,omitzero"`
	// Pages has the PageDigest of each page that the merchant has written, by its name.
	Pages map[string]string `json:"pages,omitempty"`
	// Demo marks a database that holds the demo shop and nothing real.
	Demo bool `json:"demo"`
}

// Fields are what the settings form can change.
var Fields = merge.Fields[Settings]{
	merge.NewField("name", "Shop name", func(s *Settings) *string { return &s.Name }),
	merge.NewField("currency", "Currency", func(s *Settings) *money.Currency { return &s.Currency }),
	merge.NewField("hold", "Time to pay", func(s *Settings) *int64 { return &s.HoldSeconds }),
	merge.NewField("payment_instructions", "Payment instructions", func(s *Settings) *string { return &s.PaymentInstructions }),
	merge.NewField("payment_link", "Payment link", func(s *Settings) *string { return &s.PaymentLink }),
	merge.NewField("language", "Language", func(s *Settings) *string { return &s.Language }),
	merge.NewField("contact_email", "Contact email", func(s *Settings) *string { return &s.Contact.Email }),
	merge.NewField("contact_phone", "Contact phone", func(s *Settings) *string { return &s.Contact.Phone }),
	merge.NewField("contact_address", "Postal address", func(s *Settings) *string { return &s.Contact.Address }),
	merge.NewField("prices_include_tax", "Prices include tax", func(s *Settings) *bool { return &s.PricesIncludeTax }),
}

// How long an order's stock may wait for payment.
const (
	DefaultHold = 15 * time.Minute
	MaxHold     = 7 * 24 * time.Hour
)

var defaults = Settings{Name: "Shop", Currency: "USD", Language: lang.English, HoldSeconds: int64(DefaultHold / time.Second)}

// Hold is how long an order's stock waits for payment.
func (s Settings) Hold() time.Duration { return time.Duration(s.HoldSeconds) * time.Second }

// Lang is the language that shoppers read.
func (s Settings) Lang() *lang.Language { return lang.Get(s.Language) }

// PaymentURL fills in the payment link for one order. It is empty if there is no link.
func (s Settings) PaymentURL(id, number string, total int64) string {
	return s.placeholders(id, number, total).Replace(s.PaymentLink)
}

// Instructions fills in the payment instructions for one order.
func (s Settings) Instructions(id, number string, total int64) string {
	return s.placeholders(id, number, total).Replace(s.PaymentInstructions)
}

func (s Settings) placeholders(id, number string, total int64) *strings.Replacer {
	return strings.NewReplacer("{id}", id, "{number}", number, "{total}", s.Currency.Decimal(total), "{total_minor}", fmt.Sprint(total))
}

func (s Settings) check() error {
	if _, err := ParseCurrency(string(s.Currency)); err != nil {
		return err
	}
	if s.Lang().Code != s.Language {
		return fault.Invalid("language", "must be one of %s", strings.Join(lang.Codes(), ", "))
	}
	if s.PaymentLink != "" && !weburl.IsHTTPS(s.PaymentURL("id", "number", 1)) {
		return fault.Invalid("payment_link", "must start with https://")
	}
	return cmp.Or(
		fault.CheckName("name", s.Name, 100),
		s.Contact.check(),
		checkZones(s.Zones),
		fault.CheckRange("hold_seconds", s.HoldSeconds, 1, int64(MaxHold/time.Second)),
		fault.CheckText("payment_instructions", s.PaymentInstructions, 4000),
		fault.CheckLine("payment_link", s.PaymentLink, 2000),
	)
}

// Untouched reports whether the settings are still those of a new shop.
func (s Settings) Untouched() bool { return reflect.DeepEqual(s, defaults) }
