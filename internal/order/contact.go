package order

import (
	"cmp"
	"slices"
	"strings"

	"github.com/shop/shop/internal/country"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/phone"
)

// Contact is how to reach the buyer. All of it is optional.
type Contact struct {
	Phone       string // E.164
	Email       string
	ShipName    string
	ShipAddress string // the text of Address, if that is set
	Address     Address
}

// An Address is a destination in parts.
type Address struct {
	Line1, Line2, City, Region, Postcode string
	Country                              string // two capital letters
}

// The lengths of an address's parts, in characters. Their text fits in MaxAddress.
const (
	MaxAddressLine = 255
	MaxPlaceName   = 100
	MaxPostcode    = 20
)

// cityFirst are the countries whose post wants the postcode after the city and the region.
var cityFirst = []string{"AU", "CA", "CN", "GB", "IE", "IN", "JP", "KR", "NZ", "SG", "TW", "US", "ZA"}

// String gives the address in lines.
func (a Address) String() string {
	place := []string{a.Postcode, a.City, a.Region}
	if slices.Contains(cityFirst, a.Country) {
		place = []string{a.City, a.Region, a.Postcode}
	}
	join := func(separator string, parts ...string) string {
		return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
	}
	return join("\n", a.Line1, a.Line2, join(" ", place...), a.Country)
}

// AddressText is ShipAddress for a buyer to read: name gives the word for a country's code.
func (c Contact) AddressText(name func(code string) string) string {
	code := c.Address.Country
	if code == "" {
		return c.ShipAddress
	}
	return strings.TrimSuffix(c.ShipAddress, code) + name(code)
}

// normalize checks c and puts it in its one spelling.
func (c *Contact) normalize() error {
	var badAddress, badPhone error
	if c.Address != (Address{}) {
		c.Address.Country = strings.ToUpper(c.Address.Country)
		badAddress, c.ShipAddress = c.Address.check(), c.Address.String()
	}
	if c.Phone != "" {
		c.Phone, badPhone = phone.Normalize(c.Phone)
	}
	return cmp.Or(
		checkEmail(c.Email), fault.CheckLine("ship_to.name", c.ShipName, MaxText),
		badAddress, fault.CheckText("ship_to.address", c.ShipAddress, MaxAddress), badPhone,
	)
}

func (a Address) check() error {
	var badCountry error
	if a.Country != "" && !country.IsCode(a.Country) {
		badCountry = fault.Invalid("ship_to.country", "must be a two-letter code such as DE or US")
	}
	return cmp.Or(
		fault.CheckLine("ship_to.line1", a.Line1, MaxAddressLine), fault.CheckLine("ship_to.line2", a.Line2, MaxAddressLine),
		fault.CheckLine("ship_to.city", a.City, MaxPlaceName), fault.CheckLine("ship_to.region", a.Region, MaxPlaceName),
		fault.CheckLine("ship_to.postcode", a.Postcode, MaxPostcode), badCountry,
	)
}

func checkEmail(email string) error {
	if email == "" {
		return nil
	}
	return fault.CheckEmail("email", email)
}
