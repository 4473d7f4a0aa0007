package order_test

import (
	"strings"
	"testing"

	"github.com/shop/shop/internal/order"
)

func TestSearchTakesTextAsPeopleTypeIt(t *testing.T) {
	s := newShop(t)
	s.add("hat", 10)
	place := func(contact order.Contact, reference string) string {
		r := cart("c", "hat")
		r.Contact, r.Reference = contact, reference
		placed, err := s.try(r)
		s.check(err)
		return placed.ID
	}
	curly := place(order.Contact{ShipName: "Pat O’Brien", Phone: "+4915112345678"}, "")
	straight := place(order.Contact{ShipName: "Jo D'Arcy"}, "INV20270042")
	anna := place(order.Contact{ShipName: "Anna Smith"}, "")
	_, err := s.change(order.Change{ID: anna, Step: order.Pay, Reference: "pi_3Nx9 Bank"})
	s.check(err)
	for text, want := range map[string]string{
		"O'Brien": curly, "o’brien": curly, "D’Arcy": straight, "Smith Anna": anna, "Smith, Anna": anna,
		"#" + anna[16:]: anna, strings.ToLower(anna[16:20] + " " + anna[20:]): anna, "0151 1234 5678": curly, "INV 2027 0042": straight,
		"PI_3nx9": anna, "pi_3Nx9 Bank": anna, "Smith Pat": "", "%": "", "#": "",
	} {
		page, err := s.Search(t.Context(), text, "", "", 10)
		s.check(err)
		var got string
		for _, o := range page.Items {
			got += o.ID
		}
		if got != want {
			t.Errorf("%q found %q, want %q", text, got, want)
		}
	}
}
