package storefront

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/shop/shop/internal/country"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/order"
)

// A contactForm is what the shopper types at checkout. A shop with zones asks for the address in Parts, and any other for its text.
type contactForm struct {
	Name, Address, Email string
	Parts                order.Address
}

// contactInputs names the inputs, in the order of values.
var contactInputs = [...]string{"name", "address", "email", "line1", "line2", "city", "region", "postcode", "country"}

func (f *contactForm) values() [len(contactInputs)]*string {
	p := &f.Parts
	return [...]*string{&f.Name, &f.Address, &f.Email, &p.Line1, &p.Line2, &p.City, &p.Region, &p.Postcode, &p.Country}
}

func postedContact(r *request) (f contactForm) {
	for i, value := range f.values() {
		*value = strings.TrimSpace(strings.ReplaceAll(r.form(contactInputs[i]), "\r\n", "\n"))
	}
	return f
}

func (f contactForm) inParts() bool { return f.Parts != order.Address{} }

// reshaped keeps what was typed if the shop has got its first zone, or lost its last, since then.
func (f contactForm) reshaped(inParts bool) contactForm {
	if inParts && !f.inParts() {
		f.Parts.Line1 = strings.ReplaceAll(f.Address, "\n", ", ")
	} else if !inParts && f.inParts() {
		f.Address = f.Parts.String()
	}
	return f
}

// check requires what an order through the API may leave out, and names fields as the form does.
func (f contactForm) check() error {
	return cmp.Or(fault.CheckName("name", f.Name, order.MaxText), f.checkAddress(), fault.CheckName("email", f.Email, order.MaxEmail))
}

func (f contactForm) checkAddress() error {
	if !f.inParts() {
		return cmp.Or(required("address", f.Address, 0), fault.CheckText("address", f.Address, order.MaxAddress))
	}
	a := f.Parts
	if !country.IsCode(a.Country) {
		return errRequired("country")
	}
	var badPostcode, noCity, noRegion error
	if example, ok := country.FitsPostcode(a.Country, a.Postcode); !ok {
		badPostcode = fault.Invalid("postcode", "must be like %s", example).Worded("check.postcode", "example", example)
	}
	if country.NeedsCity(a.Country) {
		noCity = required("city", a.City, 1) // there are towns named Y and Å
	}
	if country.NeedsRegion(a.Country) {
		noRegion = required("region", a.Region, 1)
	}
	return cmp.Or(
		required("line1", a.Line1, 2), fault.CheckLine("line1", a.Line1, order.MaxAddressLine), fault.CheckLine("line2", a.Line2, order.MaxAddressLine),
		badPostcode, fault.CheckLine("postcode", a.Postcode, order.MaxPostcode),
		noCity, fault.CheckLine("city", a.City, order.MaxPlaceName), noRegion, fault.CheckLine("region", a.Region, order.MaxPlaceName),
	)
}

// required refuses a value that is empty, or has fewer letters and digits than least.
func required(field, value string, least int) error {
	if value == "" {
		return errRequired(field)
	}
	for _, r := range value {
		if unicode.In(r, unicode.Letter, unicode.Number) {
			least--
		}
	}
	if least > 0 {
		return fault.Invalid(field, "is incomplete").Worded("check.incomplete")
	}
	return nil
}

func errRequired(field string) error {
	return fault.Invalid(field, "is required").Worded("check.required")
}
