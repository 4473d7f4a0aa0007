package admin

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/shop/shop/internal/country"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/lang"
	"github.com/shop/shop/internal/list"
	"github.com/shop/shop/internal/pricing"
	"github.com/shop/shop/internal/settings"
)

const shippingSection = settingsPath + "#shipping"

// A zoneRow is a zone in words.
type zoneRow struct{ Name, Path, Countries, Rates string }

// ShippingZones describes the zones, for the settings page.
func (r *request) ShippingZones() []zoneRow {
	return list.Map(r.Shop.Zones, func(z settings.Zone) zoneRow {
		rates := r.Money(z.Shipping) + " shipping"
		if z.FreeAbove > 0 {
			rates += ", free from " + r.Money(z.FreeAbove)
		}
		rates += " · " + cmp.Or(strings.ReplaceAll(taxRateLines(z), "\n", ", "), "no tax")
		return zoneRow{z.Name, settingsPath + "/shipping?zone=" + url.QueryEscape(z.Name), countryNames(z), rates}
	})
}

// TaxClasses offers the classes that the zones have rates for, and the product's own. It offers none if there is no choice.
func (r *request) TaxClasses(own string) []choice {
	classes := append(r.Shop.TaxClasses(), pricing.StandardClass, cmp.Or(own, pricing.StandardClass))
	slices.Sort(classes)
	if classes = slices.Compact(classes); len(classes) == 1 {
		return nil
	}
	return list.Map(classes, func(class string) choice { return choice{class, class} })
}

func countryNames(z settings.Zone) string {
	return strings.Join(list.Map(z.Countries, lang.Get(lang.English).Country), ", ")
}

func taxRateLines(z settings.Zone) string {
	return strings.Join(list.Map(slices.Sorted(maps.Keys(z.TaxRates)), func(class string) string {
		return class + " " + z.TaxRates[class].String() + "%"
	}), "\n")
}

func zoneValues(r *request, z settings.Zone) url.Values {
	values := url.Values{"name": {z.Name}, "countries": {countryNames(z)}, "shipping": {r.Shop.Currency.Decimal(z.Shipping)}, "tax_rates": {taxRateLines(z)}}
	if z.FreeAbove > 0 {
		values.Set("free_above", r.Shop.Currency.Decimal(z.FreeAbove))
	}
	return values
}

var zoneEditor = editor[settings.Zone]{settings.ZoneFields, zoneValues}

type zonePage struct {
	Name string // empty while it is new
	Form form
}

func zoneIndex(zones []settings.Zone, name string) int {
	return slices.IndexFunc(zones, func(z settings.Zone) bool { return z.Name == name })
}

func sameZone(a, b settings.Zone) bool {
	return settings.ZoneFields.Baseline(a) == settings.ZoneFields.Baseline(b)
}

func (*Admin) showShippingZone(r *request) error {
	var zone settings.Zone
	if i := zoneIndex(r.Shop.Zones, r.Query("zone")); i >= 0 {
		zone = r.Shop.Zones[i]
	} else if r.Query("zone") != "" {
		return fault.New(fault.NotFound, "there is no such zone; it may have been renamed or removed")
	}
	values := zoneValues(r, zone)
	values.Set(shownInput, snapshot(zone))
	r.render("shipping-zone", zonePage{zone.Name, form{Values: values}})
	return nil
}

func (a *Admin) saveShippingZone(r *request) error {
	shown, err := zoneEditor.shown(r)
	if err != nil {
		return err
	}
	d := decoder{Values: r.posted()}
	sent := settings.Zone{Name: d.edited("name", shown.Name), Countries: d.countries("countries"), Shipping: d.amount(r, "shipping"), TaxRates: d.taxRates("tax_rates")}
	if d.line("free_above") != "" {
		if sent.FreeAbove = d.amount(r, "free_above"); sent.FreeAbove == 0 {
			d.fail(fault.Invalid("free_above", "must be above 0; if shipping is always free, make its price 0"))
		}
	}
	if d.err == nil {
		d.err = a.Settings.Revise(r.ctx(), func(stored *settings.Settings) error { return putZone(r, shown, sent, stored) })
	}
	if d.err == nil {
		r.redirect(shippingSection, "The zone is saved.")
	} else if !r.ask(d.err, shippingSection) {
		r.render("shipping-zone", zonePage{shown.Name, r.refused(d.err)})
	}
	return nil
}

// putZone adds a zone, or merges an edit into the one that the form showed.
func putZone(r *request, shown, sent settings.Zone, stored *settings.Settings) error {
	if typedIn := r.posted().Get("currency"); typedIn != string(stored.Currency) {
		return fault.Invalid("shipping", "was in %.3s, but the shop has changed to %s; check it, and save again", typedIn, stored.Currency)
	}
	switch i := zoneIndex(stored.Zones, shown.Name); {
	case i >= 0:
		if _, err := zoneEditor.apply(r, shown, sent, &stored.Zones[i]); err != nil {
			return err
		}
		return stored.Zones[i].Check(slices.Concat(stored.Zones[:i], stored.Zones[i+1:]))
	case slices.ContainsFunc(stored.Zones, func(z settings.Zone) bool { return sameZone(z, sent) }): // the form was sent twice
		return nil
	case shown.Name != "":
		return fault.New(fault.Stale, "this zone has been renamed or removed meanwhile, so nothing was changed")
	default:
		err := sent.Check(stored.Zones)
		stored.Zones = append(stored.Zones, sent)
		return err
	}
}

func (a *Admin) removeShippingZone(r *request) error {
	shown, err := zoneEditor.shown(r)
	if err != nil {
		return err
	}
	err = a.Settings.Revise(r.ctx(), func(stored *settings.Settings) error {
		stored.Zones = slices.DeleteFunc(stored.Zones, func(z settings.Zone) bool { return sameZone(z, shown) })
		if slices.ContainsFunc(stored.Zones, func(z settings.Zone) bool { return z.Name == shown.Name || slices.Equal(z.Countries, shown.Countries) }) {
			return fault.New(fault.Stale, "this zone has been changed meanwhile, so it was not removed; open it again")
		}
		return nil
	})
	if err == nil {
		r.redirect(shippingSection, "The zone is removed.")
	}
	return err
}

// countries reads names or codes, between commas or on lines of their own.
func (d *decoder) countries(name string) (codes []string) {
	for text := range strings.FieldsFuncSeq(d.text(name), func(c rune) bool { return c == ',' || c == ';' || c == '\n' }) {
		if code, ok := country.Find(text); ok && !slices.Contains(codes, code) {
			codes = append(codes, code)
		} else if text = strings.TrimSpace(text); !ok && text != "" {
			d.fail(fault.Invalid(name, "must be English names or two-letter codes with commas between them, and %.40q is neither", text))
		}
	}
	return codes
}

// taxRates reads a class and its rate from each line. A rate alone is the standard one.
func (d *decoder) taxRates(name string) map[string]pricing.Percent {
	rates, signs := map[string]pricing.Percent{}, strings.NewReplacer("%", " ", ":", " ", "=", " ", ",", ".")
	for line := range strings.Lines(signs.Replace(d.text(name))) {
		words := strings.Fields(line)
		if len(words) == 0 {
			continue
		}
		class := cmp.Or(pricing.SpellClass(strings.Join(words[:len(words)-1], " ")), pricing.StandardClass)
		rate, err := pricing.ParsePercent(words[len(words)-1])
		if err != nil {
			d.fail(fault.Invalid(name, "must have a class and a rate on each line, and the rate %v", err))
		} else if _, twice := rates[class]; twice {
			d.fail(fault.Invalid(name, "must not name %.40s twice", class))
		}
		rates[class] = rate
	}
	return rates
}
