package order_test

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/pricing"
	"github.com/shop/shop/internal/test/shoptest"
)

func (s *shop) editOrder(id string, edits order.Edits) (order.Applied, error) {
	return s.change(order.Change{ID: id, Step: order.Edit, Edit: &edits})
}

func twoZones(_ *shop, c *order.Config) {
	c.Rates = func(country string) (*pricing.Rates, error) {
		if shipping, ok := map[string]int64{"DE": 5, "FR": 9}[country]; ok {
			return &pricing.Rates{Zone: country, Shipping: shipping}, nil
		}
		return nil, fault.Invalid("ship_to.country", "is not shipped to")
	}
}

// The feed shows an order as each event left it, however it has been edited since.
func TestEveryVersionCanBeRebuilt(t *testing.T) {
	s := newShop(t, twoZones)
	s.add("a", 5)
	s.add("b", 5)
	r := cart("c", "a")
	r.WithRates, r.Address, r.Metadata = true, order.Address{Line1: "Weg 1", City: "Bonn", Country: "de"}, map[string]string{"k": "v"}
	placed, err := s.try(r)
	s.check(err)
	versions := []order.Order{placed.Order}
	for _, c := range []order.Change{
		{Step: order.Edit, Edit: &order.Edits{Hold: time.Hour, Email: new("a@example.com")}},
		{Step: order.Edit, Edit: &order.Edits{Lines: []order.Line{{SKU: "b", Quantity: 2}}, Reference: new("r")}},
		{Step: order.Edit, Edit: &order.Edits{Address: &order.Address{Line1: "Rue 2", Country: "FR"}}},
		{Step: order.Pay},
		{Step: order.AddShipment, Key: "1", Units: []order.Units{{SKU: "b", Quantity: 1}}, Tracking: "T"},
		{Step: order.Edit, Edit: &order.Edits{Address: &order.Address{Line1: "Weg 3", Country: "DE"}, Metadata: new(map[string]string(nil))}},
		{Step: order.Refund},
	} {
		c.ID = placed.ID
		applied, err := s.change(c)
		s.check(err)
		versions = append(versions, applied.Order)
	}
	// The zone is priced again while the order is pending, and never after.
	for i, want := range []int64{105, 105, 205, 209, 209, 209, 209, 209} {
		rebuilt, err := s.AtVersions(t.Context(), []order.Ref{{ID: placed.ID, Version: int64(i + 1)}})
		s.check(err)
		got, then := *rebuilt[0].Order, versions[i]
		if got.Events, then.Events = nil, nil; !reflect.DeepEqual(got, then) || got.Total != want {
			t.Errorf("version %d is\n%+v\nand was\n%+v\nwith a total of %d", i+1, got, then, want)
		}
	}
	shoptest.Audit(t, s.db)
}

func TestAnEditKeepsItsPricesAndObeysTheRulesOfASale(t *testing.T) {
	s := newShop(t)
	s.add("42", 5, inGroup("shoe", 1))
	s.add("43", 5, inGroup("shoe", 1))
	s.add("sock", 3)
	s.add("soon", 3, func(d *catalog.Details) { d.SaleStartsAt = time.Now().Add(time.Hour) })
	id := s.buy("c", "42", "sock")
	s.edit("sock", func(d *catalog.Details) { d.Price = 999 })
	for _, c := range []struct {
		skus   string
		byHand bool
		want   fault.Code
	}{
		{"42 43", false, fault.LimitExceeded},
		{"42 soon", false, fault.NotOnSale},
		{"42 none", false, fault.UnknownSKU},
		{"42 sock sock sock sock", true, fault.OutOfStock},
		{"43 sock sock sock", false, ""}, // the size that goes makes room under the limit
		{"42 43 sock soon", true, ""},
	} {
		lines := cart("c", strings.Fields(c.skus)...).Lines
		before := s.get(id).Version
		applied, err := s.editOrder(id, order.Edits{Lines: lines, ByHand: c.byHand})
		if after := s.get(id); fault.CodeOf(err) != c.want || (after.Version == before) != (err != nil) || err == nil && applied.Total != 400 {
			t.Errorf("%s: got %+v, %v", c.skus, after, err)
		}
		shoptest.Audit(t, s.db)
	}
	s.expect("sock", 2, 1)
	if applied, err := s.editOrder(id, order.Edits{Email: new("")}); err != nil || applied.Recorded != "" {
		t.Errorf("an edit that changes nothing recorded %q, %v", applied.Recorded, err)
	}
}

func TestAnOrderIsFoundByItsNumberAndItsReference(t *testing.T) {
	s := newShop(t)
	s.add("a", 5)
	r := cart("c", "a")
	r.Reference = "first"
	placed, err := s.try(r)
	s.check(err)
	s.buy("c", "a")
	number := placed.Number()
	for text, want := range map[string]int{number: 1, "# " + strings.ToLower(strings.NewReplacer("-", " ", "0", "o", "1", "l").Replace(number)): 1, number[1:]: 0, "%%%%%%%%%%": 0} {
		if found, err := s.ByNumber(t.Context(), text); err != nil || len(found) != want || want == 1 && found[0].ID != placed.ID {
			t.Errorf("%q finds %+v, %v", text, found, err)
		}
	}
	byReference := func() [3]int {
		count := func(reference string) int { return len(s.listAll(order.Filter{Reference: reference}, 10)) }
		return [3]int{count("first"), count("First"), count("second")}
	}
	before := byReference()
	_, err = s.editOrder(placed.ID, order.Edits{Reference: new("second")})
	if after := byReference(); err != nil || before != [3]int{1, 0, 0} || after != [3]int{0, 0, 1} {
		t.Errorf("found %v, and after an edit %v: %v", before, after, err)
	}
}

func TestAnOrderThatAMerchantMakesFreeIsPaidAtOnce(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.add("hat", 2)
	for byHand, want := range map[bool]order.Status{true: order.Paid, false: order.Pending} { // a program pays for itself
		id := s.buy("ann", "hat")
		edits := &order.Edits{ByHand: byHand, Lines: []order.Line{{SKU: "hat", Quantity: 1, OwnPrice: true}}}
		for range 2 {
			_, err := s.change(order.Change{ID: id, Step: order.Edit, Key: "k", Edit: edits})
			s.check(err)
		}
		if o := s.get(id); o.Status != want || o.Total != 0 || o.ExpiresAt.IsZero() != byHand {
			t.Errorf("by hand %t: got %+v", byHand, o)
		}
		then, err := s.AtVersions(t.Context(), []order.Ref{{ID: id, Version: 1}, {ID: id, Version: 2}})
		s.check(err)
		if placed, edited := then[0].Order, then[1].Order; placed.Total != 100 || edited.Total != 0 || edited.Status != order.Pending || edited.ExpiresAt.IsZero() {
			t.Errorf("by hand %t: it was %+v, and then %+v", byHand, placed, edited)
		}
	}
	s.expect("hat", 0, 2)
	shoptest.Audit(t, s.db)
}
