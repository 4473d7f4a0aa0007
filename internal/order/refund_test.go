package order

import (
	"flag"
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/shop/shop/internal/pricing"
)

func paidOrder(t *rapid.T) *Order {
	o := &Order{Status: Pending, Version: 1}
	var goods int64
	for i := range rapid.IntRange(1, 4).Draw(t, "lines") {
		line := Line{SKU: fmt.Sprint(i), Quantity: rapid.Int64Range(1, 7).Draw(t, "quantity"), Price: rapid.Int64Range(0, 1e14).Draw(t, "price")}
		o.Lines, goods = append(o.Lines, line), goods+line.Price*line.Quantity
	}
	o.Rates = &pricing.Rates{
		Shipping: rapid.Int64Range(1, 999).Draw(t, "shipping"), TaxIncluded: rapid.Bool().Draw(t, "included"),
		TaxRates: map[string]pricing.Percent{pricing.StandardClass: pricing.Percent(rapid.Int64Range(0, 300_000).Draw(t, "rate"))},
	}
	if err := o.price([]pricing.Charge{{Kind: pricing.Discount, Amount: -rapid.Int64Range(0, goods).Draw(t, "discount")}}); err != nil {
		t.Fatal(err)
	}
	o.apply(Event{Kind: EventKind(Paid), Version: 2})
	shipped := &Shipment{}
	for _, line := range o.Lines {
		shipped.Lines = append(shipped.Lines, Units{line.SKU, rapid.Int64Range(0, line.Quantity).Draw(t, "shipped")})
	}
	o.apply(Event{Kind: EventPartlyShipped, Version: 3, Shipment: shipped})
	return o
}

// Units are cancelled and returned in any order, with refunds of money alone between them.
func TestAnySequenceOfRefundsSumsExactly(t *testing.T) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			_ = f.Value.Set(value)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		o, withGoodwill := paidOrder(t), rapid.Bool().Draw(t, "with goodwill")
		var tax int64
		refund := func(c Change) {
			c.Step = AddRefund
			r, err := o.PlanRefund(c)
			if err != nil || r.Amount < 0 || r.Tax < 0 || r.Tax > r.Amount {
				t.Fatalf("%+v gave %+v, %v", c, r, err)
			}
			e := Event{Kind: EventPartlyRefunded, Version: o.Version + 1, Refund: r}
			e.Kind = o.kindAfter(e)
			o.apply(e)
			tax += r.Tax
		}
		some := func(left []Units) Units {
			u := rapid.SampledFrom(left).Draw(t, "line")
			return Units{u.SKU, rapid.Int64Range(1, u.Quantity).Draw(t, "units")}
		}
		for {
			waiting, kept := o.units(Line.Unshipped), o.units(Line.Returnable)
			if waiting == nil && kept == nil {
				break
			}
			switch choice := rapid.IntRange(0, 2).Draw(t, "step"); {
			case choice == 0 && withGoodwill && o.Refundable() > 0:
				refund(Change{Amount: new(rapid.Int64Range(1, o.Refundable()).Draw(t, "amount"))})
			case choice == 1 && waiting != nil || kept == nil:
				refund(Change{Units: []Units{some(waiting)}})
			default:
				refund(Change{Returns: []Return{{Units: some(kept)}}})
			}
		}
		if o.Refunded != o.Total || o.Paid != o.Total || tax != o.Tax || o.Status != Refunded {
			t.Fatalf("a %s order of %d with %d tax had %d refunded, with %d tax", o.Status, o.Total, o.Tax, o.Refunded, tax)
		}
		if r, err := o.PlanRefund(Change{Step: AddRefund, Amount: new(int64(1))}); err == nil {
			t.Fatalf("one more was allowed: %+v", r)
		}
	})
}
