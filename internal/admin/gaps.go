package admin

import (
	"github.com/shop/shop/internal/settings"
)

// A gap is something that a shop can sell without, and that most should set up.
type gap struct{ Name, Path, Effect string }

func (a *Admin) gaps(shop settings.Settings) (gaps []gap) {
	if len(shop.Zones) == 0 {
		gaps = append(gaps, gap{"A shipping zone", "/admin/settings/shipping", "Without one, the shop ships anywhere, free and untaxed."})
	}
	if !a.Email.Enabled() {
		gaps = append(gaps, gap{"Email", "/admin/messages#tests", "Buyers get no confirmation, and no link back to their order."})
	}
	if shop.Contact == (settings.Contact{}) {
		gaps = append(gaps, gap{"Contact details", "/admin/settings#contact_email", "Shoppers cannot see who sells, or how to reach you."})
	}
	return gaps
}
