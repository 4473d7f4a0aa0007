package settings

import (
	"cmp"
	"net/mail"

	"github.com/shop/shop/internal/fault"
)

// Contact is how shoppers reach the merchant. Any part may be empty.
type Contact struct {
	Email   string `json:"email"`
	Phone   string `json:"phone"`
	Address string `json:"address"`
}

func (c Contact) check() error {
	if parsed, err := mail.ParseAddress(c.Email); c.Email != "" && (err != nil || parsed.Address != c.Email) {
		return fault.Invalid("contact_email", "must be an address such as name@example.com")
	}
	return cmp.Or(
		fault.CheckLine("contact_email", c.Email, 254),
		fault.CheckLine("contact_phone", c.Phone, 64),
		fault.CheckText("contact_address", c.Address, 500),
	)
}
