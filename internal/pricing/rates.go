package pricing

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/shop/shop/internal/fault"
)

// StandardClass is the tax class of a product that names none. Its rate also stands for a class that a zone leaves out.
const StandardClass = "standard"

var className = regexp.MustCompile(`^[a-z][a-z0-9_-]{0,31}$`)

// CheckClass refuses what cannot name a tax class.
func CheckClass(field, class string) error {
	if !className.MatchString(class) {
		return fault.Invalid(field, "must name a tax class in up to 32 small letters, digits and dashes, such as reduced, not %.40q", class)
	}
	return nil
}

// SpellClass gives the name of a class that a person has typed, such as Reduced rate.
func SpellClass(text string) string { return strings.ToLower(strings.Join(strings.Fields(text), "-")) }

// Rates are what the shop charges for one destination.
type Rates struct {
	Zone        string // its name
	Shipping    int64
	FreeAbove   int64              // shipping is free if the goods, less discounts, come to this or more; 0 is never
	TaxRates    map[string]Percent // by class
	TaxIncluded bool               // in the prices, and in Shipping
}

func (r *Rates) shippingFor(goods int64) int64 {
	if r.FreeAbove > 0 && goods >= r.FreeAbove {
		return 0
	}
	return r.Shipping
}

// TaxRate gives the rate of a class.
func (r *Rates) TaxRate(class string) Percent {
	if rate, ok := r.TaxRates[class]; ok {
		return rate
	}
	return r.TaxRates[StandardClass]
}

// A Percent is a tax rate, in millionths. As text it is a number of percent, such as 8.875.
type Percent int64

const (
	onePercent     = 10_000
	hundredPercent = 100 * onePercent
)

var percentText = regexp.MustCompile(`^(\d{1,3})(?:\.(\d{1,4}))?$`)

// ParsePercent reads a rate.
func ParsePercent(text string) (Percent, error) {
	if parts := percentText.FindStringSubmatch(text); parts != nil {
		if rate, _ := strconv.ParseInt(parts[1]+(parts[2] + "0000")[:4], 10, 64); rate <= hundredPercent {
			return Percent(rate), nil
		}
	}
	return 0, errors.New("must be a number from 0 to 100 with at most four decimals, such as 19 or 8.875")
}

func (p Percent) String() string {
	return strings.TrimSuffix(strings.TrimRight(fmt.Sprintf("%d.%04d", p/onePercent, p%onePercent), "0"), ".")
}

// MarshalText gives String.
func (p Percent) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText is ParsePercent.
func (p *Percent) UnmarshalText(text []byte) (err error) {
	*p, err = ParsePercent(string(text))
	return err
}

// of gives the tax on amount, or within it, rounded half up.
func (p Percent) of(amount int64, included bool) int64 {
	base := int64(hundredPercent)
	if included {
		base += int64(p)
	}
	tax, remainder := mulDiv(amount, int64(p), base)
	if 2*remainder >= base {
		tax++
	}
	return tax
}
