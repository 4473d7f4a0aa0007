package pricing

import (
	"flag"
	"reflect"
	"testing"

	"pgregory.net/rapid"
)

func percent(text string) Percent {
	rate, err := ParsePercent(text)
	if err != nil {
		panic(err)
	}
	return rate
}

func TestPrice(t *testing.T) {
	german := func(included bool, freeAbove int64) *Rates {
		return &Rates{"DE", 490, freeAbove, map[string]Percent{"standard": percent("19"), "reduced": percent("7")}, included}
	}
	shirtAndBook := []Item{{Price: 2000, Quantity: 1}, {Price: 500, Quantity: 2, TaxClass: "reduced"}}
	for name, c := range map[string]struct {
		items      []Item
		charges    []Charge
		rates      *Rates
		total, tax int64
		parts      []Part
	}{
		"bare": {shirtAndBook, nil, nil, 3000, 0, []Part{{2000, 0}, {1000, 0}}},
		// Shipping falls 327 and 163. 2327 * 19/119 = 371.5, and 1163 * 7/107 = 76.1.
		"tax included": {shirtAndBook, nil, german(true, 0), 3490, 448, []Part{{2327, 372}, {1163, 76}}},
		// 2327 * 0.19 = 442.1, and 1163 * 0.07 = 81.4.
		"tax added":          {shirtAndBook, nil, german(false, 0), 4013, 523, []Part{{2769, 442}, {1244, 81}}},
		"free at the amount": {shirtAndBook, nil, german(false, 3000), 3450, 450, []Part{{2380, 380}, {1070, 70}}},
		"a discount ends free shipping": {
			[]Item{{Price: 3000, Quantity: 1}}, []Charge{{Kind: Discount, Amount: -490}}, german(false, 3000), 3570, 570, []Part{{3570, 570}},
		},
		"the caller's shipping replaces the zone's": {
			[]Item{{Price: 100, Quantity: 1, TaxClass: "unknown"}}, []Charge{{Kind: Shipping, Amount: 50}}, german(false, 0), 179, 29, []Part{{179, 29}},
		},
		"the caller's tax": {shirtAndBook, []Charge{{Kind: Tax, Amount: 100}}, nil, 3100, 100, []Part{{2067, 67}, {1033, 33}}},
		"free goods share by quantity": {
			[]Item{{Quantity: 1}, {Quantity: 3}}, []Charge{{Kind: Fee, Amount: 10}}, nil, 10, 0, []Part{{3, 0}, {7, 0}},
		},
		"the largest total": {
			[]Item{{Price: MaxTotal - 2, Quantity: 1}, {Price: 1, Quantity: 1}}, []Charge{{Kind: Fee, Amount: 1}}, nil, MaxTotal, 0, []Part{{MaxTotal - 1, 0}, {1, 0}},
		},
	} {
		if q, err := Price(c.items, c.charges, c.rates); err != nil || q.Total != c.total || q.Tax != c.tax || !reflect.DeepEqual(q.Parts, c.parts) {
			t.Errorf("%s: got %+v, %v", name, q, err)
		}
	}
	for name, charges := range map[string][]Charge{
		"below zero":  {{Kind: Discount, Amount: -3491}},
		"too large":   {{Kind: Fee, Amount: MaxTotal}},
		"taxed twice": {{Kind: Tax, Amount: 1}},
	} {
		if q, err := Price(shirtAndBook, charges, german(true, 0)); err == nil {
			t.Errorf("%s: got %+v", name, q)
		}
	}
}

func TestPercent(t *testing.T) {
	for text, want := range map[string]string{"19": "19", "8.875": "8.875", "7.50": "7.5", "0": "0", "100": "100", "100.1": "", "-1": "", "1e1": "", "1.00001": "", "": ""} {
		if rate, err := ParsePercent(text); (err == nil) != (want != "") || err == nil && rate.String() != want {
			t.Errorf("%q gives %v, %v", text, rate, err)
		}
	}
}

func TestPartsAlwaysAddUp(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		items := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Item {
			return Item{Price: rapid.Int64Range(0, 1e9).Draw(t, "price"), Quantity: rapid.Int64Range(1, 1e5).Draw(t, "quantity")}
		}), 1, 8).Draw(t, "items")
		var want int64
		for _, item := range items {
			want += item.Price * item.Quantity
		}
		rates := &Rates{
			Shipping: rapid.Int64Range(0, 1e12).Draw(t, "shipping"), TaxIncluded: rapid.Bool().Draw(t, "included"),
			TaxRates: map[string]Percent{StandardClass: Percent(rapid.Int64Range(0, hundredPercent).Draw(t, "rate"))},
		}
		q, err := Price(items, []Charge{{Kind: Discount, Amount: -rapid.Int64Range(0, want).Draw(t, "discount")}}, rates)
		for _, c := range q.Charges {
			want += c.Amount
		}
		var sum Part
		for _, part := range q.Parts {
			if sum = (Part{sum.Total + part.Total, sum.Tax + part.Tax}); part.Tax < 0 || part.Tax > part.Total {
				t.Fatalf("a part is %+v", part)
			}
		}
		if err != nil || q.Total != want || sum != (Part{q.Total, q.Tax}) {
			t.Fatalf("got %+v, %v, want a total of %d", q, err, want)
		}
	})
}
