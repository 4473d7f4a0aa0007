package settings

import (
	"cmp"

	"github.com/shop/shop/internal/fault"
)

// Contact is how shoppers reach the merchant. Any part may be empty.
type Contact struct {
	Email   string `json:"email"`
	Phone   string `json:"phone"`
	Address string `json:"address"`
}

func (c Contact) check() error {
	if err := fault.CheckEmail("contact_email", c.Email); err != nil && c.Email != "" {
		return err
	}
	return cmp.Or(
		fault.CheckLine("contact_phone", c.Phone, 64),
		fault.CheckText("contact_address", c.Address, 500),
	)
}
