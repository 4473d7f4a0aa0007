package api

import (
	"cmp"
	"fmt"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/list"
	"github.com/shop/shop/internal/pricing"
	"github.com/shop/shop/internal/settings"
)

func (s *Server) GetSettings(c *gin.Context) {
	if s.admin(c) != nil {
		reply(c, http.StatusOK, renderSettings(s.Settings.Get()), nil)
	}
}

func (s *Server) UpdateSettings(c *gin.Context) {
	var body SettingsEdit
	if s.admin(c) == nil || !decodeWith(c, &body, noNulls) {
		return
	}
	ctx, cancel := bounded(c)
	defer cancel()
	rule := settings.CurrencyRule{HasOrders: s.Orders.HasOrders, AnyPrice: s.Catalog.AnyPrice}
	err := s.Settings.Revise(ctx, func(stored *settings.Settings) (err error) {
		if body.Zones != nil {
			stored.Zones = nil // the new ones are in the new currency
		}
		if body.Currency != nil {
			to, err := settings.ParseCurrency(*body.Currency)
			if err == nil {
				err = rule.Check(ctx, *stored, to, body.SamePrices)
			}
			if err != nil {
				return err
			}
			stored.Currency = to
		}
		assign(&stored.Name, body.Name)
		assign(&stored.Language, body.Language)
		assign(&stored.HoldSeconds, body.HoldSeconds)
		assign(&stored.PaymentInstructions, body.PaymentInstructions)
		assign(&stored.PaymentLink, body.PaymentLink)
		assign(&stored.Contact.Email, body.ContactEmail)
		assign(&stored.Contact.Phone, body.ContactPhone)
		assign(&stored.Contact.Address, body.ContactAddress)
		assign(&stored.PricesIncludeTax, body.PricesIncludeTax)
		if body.Zones != nil {
			stored.Zones, err = zonesOf(*body.Zones)
		}
		return err
	})
	reply(c, http.StatusOK, renderSettings(s.Settings.Get()), err)
}

func zonesOf(given []Zone) (zones []settings.Zone, _ error) {
	for i, z := range given {
		zone, err := z.parse()
		if err != nil {
			return nil, fault.Within(fmt.Sprintf("zones[%d]", i), err)
		}
		zones = append(zones, zone)
	}
	return zones, nil
}

func (z Zone) parse() (zone settings.Zone, err error) {
	zone = settings.Zone{Name: z.Name, Countries: z.Countries, TaxRates: map[string]pricing.Percent{}}
	assign(&zone.Shipping, z.Shipping)
	assign(&zone.FreeAbove, z.FreeAbove)
	for class, rate := range z.TaxRates {
		if zone.TaxRates[class], err = pricing.ParsePercent(rate); err != nil {
			return zone, fault.Invalid(fmt.Sprintf("tax_rates.%.40s", class), "%v", err)
		}
	}
	return zone, cmp.Or(required("shipping", z.Shipping), positive("free_above", z.FreeAbove))
}

func renderSettings(s settings.Settings) Settings {
	return Settings{
		Name: s.Name, Currency: string(s.Currency), Language: s.Language, HoldSeconds: s.HoldSeconds,
		PaymentInstructions: s.PaymentInstructions, PaymentLink: s.PaymentLink,
		ContactEmail: s.Contact.Email, ContactPhone: s.Contact.Phone, ContactAddress: s.Contact.Address,
		PricesIncludeTax: s.PricesIncludeTax, Zones: list.Map(s.Zones, renderZone),
	}
}

func renderZone(z settings.Zone) Zone {
	rates := make(map[string]string, len(z.TaxRates))
	for class, rate := range z.TaxRates {
		rates[class] = rate.String()
	}
	return Zone{Name: z.Name, Countries: z.Countries, Shipping: &z.Shipping, FreeAbove: orNull(z.FreeAbove), TaxRates: rates}
}
