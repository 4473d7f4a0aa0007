package settings

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/shop/shop/internal/country"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/merge"
	"github.com/shop/shop/internal/pricing"
)

// Limits on zones. They keep the settings small, since every node reads them each second.
const (
	MaxZones      = 50
	MaxTaxClasses = 8
	maxZoneName   = 60
)

// A Zone is countries that have the same shipping and tax. Its JSON is the stored form.
type Zone struct {
	Name      string                     `json:"name"`
	Countries []string                   `json:"countries"`
	Shipping  int64                      `json:"shipping"`
	FreeAbove int64                      `json:"free_above,omitzero"` // 0 is never
	TaxRates  map[string]pricing.Percent `json:"tax_rates,omitempty"` // by class
}

// ZoneFields are what a zone's form can change.
var ZoneFields = merge.Fields[Zone]{
	merge.NewField("name", "Name", func(z *Zone) *string { return &z.Name }),
	merge.NewField("countries", "Countries", func(z *Zone) *[]string { return &z.Countries }),
	merge.NewField("shipping", "Shipping", func(z *Zone) *int64 { return &z.Shipping }),
	merge.NewField("free_above", "Free from", func(z *Zone) *int64 { return &z.FreeAbove }),
	merge.NewField("tax_rates", "Tax rates", func(z *Zone) *map[string]pricing.Percent { return &z.TaxRates }),
}

// Rates gives what the shop charges for a country. They are nil in a shop without zones, which ships anywhere, free and untaxed.
func (s Settings) Rates(code string) (*pricing.Rates, error) {
	if len(s.Zones) == 0 {
		return nil, nil
	}
	for _, z := range s.Zones {
		if slices.Contains(z.Countries, code) {
			return &pricing.Rates{Zone: z.Name, Shipping: z.Shipping, FreeAbove: z.FreeAbove, TaxRates: z.TaxRates, TaxIncluded: s.PricesIncludeTax}, nil
		}
	}
	refusal := fault.New(fault.NotShippable, "ship_to.country must be in one of the shop's zones, and %q is not", code)
	refusal.Field = "ship_to.country"
	return nil, refusal.Worded("checkout.not_shippable")
}

// Countries lists those of all zones, in the merchant's order.
func (s Settings) Countries() (codes []string) {
	for _, z := range s.Zones {
		codes = append(codes, z.Countries...)
	}
	return codes
}

// TaxClasses lists the classes that some zone has a rate for.
func (s Settings) TaxClasses() (classes []string) {
	for _, z := range s.Zones {
		classes = slices.AppendSeq(classes, maps.Keys(z.TaxRates))
	}
	slices.Sort(classes)
	return slices.Compact(classes)
}

func checkZones(zones []Zone) error {
	if len(zones) > MaxZones {
		return fault.Invalid("zones", "must be at most %d", MaxZones)
	}
	for i, z := range zones {
		if err := z.Check(zones[:i]); err != nil {
			return fault.Within(fmt.Sprintf("zones[%d]", i), err)
		}
	}
	return nil
}

// Check refuses a zone that cannot be saved beside the others.
func (z Zone) Check(others []Zone) error {
	if slices.ContainsFunc(others, func(other Zone) bool { return other.Name == z.Name }) {
		return fault.Invalid("name", "is that of another zone")
	}
	return cmp.Or(
		fault.CheckName("name", z.Name, maxZoneName), z.checkCountries(others),
		fault.CheckRange("shipping", z.Shipping, 0, pricing.MaxTotal), fault.CheckRange("free_above", z.FreeAbove, 0, pricing.MaxTotal),
		z.checkTaxRates(),
	)
}

func (z Zone) checkCountries(others []Zone) error {
	if len(z.Countries) == 0 {
		return fault.Invalid("countries", "must name at least one country")
	}
	for i, code := range z.Countries {
		if !country.IsCode(code) {
			return fault.Invalid("countries", "must be two-letter codes in capitals, such as DE or GB, not %.40q", code)
		}
		if slices.Contains(z.Countries[:i], code) {
			return fault.Invalid("countries", "must not name %s twice", code)
		}
		if j := slices.IndexFunc(others, func(other Zone) bool { return slices.Contains(other.Countries, code) }); j >= 0 {
			return fault.Invalid("countries", "must not name %s, which is in the zone %q", code, others[j].Name)
		}
	}
	return nil
}

func (z Zone) checkTaxRates() error {
	if len(z.TaxRates) > MaxTaxClasses {
		return fault.Invalid("tax_rates", "must have at most %d classes", MaxTaxClasses)
	}
	for class := range z.TaxRates {
		if err := pricing.CheckClass("tax_rates", class); err != nil {
			return err
		}
	}
	// Otherwise a misspelt "standard" would leave most products untaxed.
	if _, ok := z.TaxRates[pricing.StandardClass]; !ok && len(z.TaxRates) > 0 {
		return fault.Invalid("tax_rates", "must include the class standard, even if its rate is 0")
	}
	return nil
}
