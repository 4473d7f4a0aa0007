package sheet_test

import (
	"strings"
	"testing"

	"github.com/shop/shop/internal/sheet"
)

func readWith(file string, choices ...string) (*sheet.Plan, error) {
	columns := make([]sheet.Column, len(choices))
	for i, choice := range choices {
		if err := columns[i].UnmarshalText([]byte(choice)); err != nil {
			return nil, err
		}
	}
	return sheet.Read(strings.NewReader(file), "USD", columns...)
}

func TestColumnsCanBeChosen(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	const german = "Lager, Mai\nNummer;Bezeichnung;Preis;Menge\nT1;Topf;4,50;6\n"
	for _, file := range []string{german, asWorkbook([][]string{{"Lager"}, {"Nummer", "Bezeichnung", "Preis", "Menge"}, {"T1", "Topf", "4.50", "6"}}, nil)} {
		wantNotes(t, problems(t, file), `has the headers "Nummer", "Bezeichnung", "Preis", "Menge", and no header for "sku", "name", "price", "stock"`)
		must(s.Apply(t.Context(), must(readWith(file, "sku=Nummer", "name=bezeichnung", "price=Preis", "qty=Menge")), keep, nil))
		if p := s.get("T1"); p.Name != "Topf" || p.Price != 450 || p.Stock != 6 {
			t.Errorf("got %+v", p)
		}
	}

	// A choice outranks a header, in any format.
	must(s.Apply(t.Context(), must(readWith("Handle,Title,Variant SKU,Variant Price,Trade\nt,Wok,T1,9,7\n", "price=Trade", "name=")), keep, nil))
	if p := s.get("T1"); p.Name != "Topf" || p.Price != 700 {
		t.Errorf("got %+v", p)
	}

	for want, choices := range map[string][]string{
		`no header for what you chose: "Prise"`: {"price=Prise"},
		"is not FIELD=HEADER":                   {"colour=Trade"},
		"two columns were chosen for price":     {"price=Trade", "price=Title"},
		"hidden cannot be chosen in Shopify's":  {"hidden=Trade"},
	} {
		if _, err := readWith("Handle,Title,Trade\nt,Wok,7\n", choices...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", choices, err, want)
		}
	}
}

func TestSKUsAreMadeFromNames(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	const file = "Name,Group,Qty,Price\nJug,Kitchen,2,3\nPan,Kitchen,4,5\n"
	wantNotes(t, s.load(file, keep).Notes, `"Jug": it has no SKU`, `"Pan": it has no SKU`)
	wantNotes(t, s.load(file, count).Changes)
	s.wantStock("Pan", 4)
}

func TestWhatIsNotUsedIsNamed(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	summary := s.load("Prices\nsku,name,,price,units_left\nA,a,note,1,9\n", keep)
	wantLine(t, summary, `not used: "column 3, without a header", "units_left"`)
	wantLine(t, summary, `No column was found for "stock"`)
	wantLine(t, summary, "The header is in row 2")

	summary = s.load("Handle,Title,Vendor,Tags,Option1 Value,Variant SKU,Variant Price,Image Src\n"+
		"h,Hat,Mill,,S,H1,1,\nh,Cap,,,M,H2,1,\nh,,,,,,,https://img.example/2.jpg\nlost,,,,,,,https://img.example/3.jpg\n", keep)
	wantLine(t, summary, `not used: "Vendor".`)
	wantLine(t, summary, "make no product: 2 rows")
	wantNotes(t, summary.Notes, "row 3: its title is left out", "row 5: left out")
}

func TestWooCommerceAsShopsUseIt(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	summary := s.load("ID,Type,SKU,Name,Visibility in catalogue,Stock,Regular price,Parent,Position,Sold individually?,Backorders allowed?,Description\n"+
		"1,variable,COAT,Coat,visible,30,,,0,1,0,[et_row][box]Dry[/box] [2 pack] [new]\n"+
		"2,variation,XL,Coat - XL,visible,,8,COAT,2,0,0,\n"+
		"3,variation,XS,Coat - XS,visible,1,8,COAT,1,0,notify,\n"+
		"4,variable,LONE,Alone,visible,,,,0,0,0,\n"+
		"5,simple,NUT,Nuts &amp; bolts<br>(M4),hidden,1,2,,0,0,0,\n", keep)
	if xs, xl := s.get("XS"), s.get("XL"); xs.Position != 1 || xl.Position != 2 || xs.Description != "Dry [2 pack] [new]" {
		t.Errorf("got %+v and %+v", xs, xl)
	}
	if p := s.get("NUT"); p.Name != "Nuts & bolts (M4)" || !p.Hidden {
		t.Errorf("got %+v", p)
	}
	wantNotes(t, summary.Notes, `"COAT": "Sold individually?" is not used`, "no quantity", "parent's stock of 30", `"XS": it allows backorders`, `"LONE": left out`)
	wantNotes(t, problems(t, "SKU,Regular price,Visibility in catalog\nA,1,oculto\n"), `"oculto" is not visible`)
}
