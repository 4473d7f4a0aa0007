package sheet_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/sheet"
	"github.com/shop/shop/internal/stock"
)

// awkward is text that a spreadsheet would run, rewrite or trim.
var awkward = []string{
	"=1+1", "+1", "-1", "@SUM(A1)", "＝1", "'", "'a", "''", "'=1", "'007", "007", "42", "1.50", "1E5", "4006381333931", "4.00638E+12",
	" a", "a ", "\u00a0", "TRUE", "#N/A", "3/4", "MAR1", "1-Jan", "10:30", "5%", `"`, `\.`, "a,b", "a;b", "<b>&amp;", "Total", "e\u0301", "\uFFFD",
}

// stockAwkwardly fills the shop with each awkward text, and with seeded mixtures of them.
func (s shop) stockAwkwardly() []string {
	random := rand.New(rand.NewPCG(3, 4))
	pick := func() string { return awkward[random.IntN(len(awkward))] }
	skus := slices.Clone(awkward)
	for len(skus) < 520 { // more than a page
		if sku := pick() + pick(); !slices.Contains(skus, sku) {
			skus = append(skus, sku)
		}
	}
	must(s.Catalog.Save(s.t.Context(), skus, catalog.Cause{}, func(i int, p *catalog.Product, _ bool) error {
		p.Details = catalog.Details{Name: pick(), Variant: pick(), Description: pick() + "\n\t" + pick(), Hidden: i%2 == 0}
		if strings.TrimSpace(p.Name) == "" {
			p.Name += "a"
		}
		p.Price, p.Position, p.LowStock, p.Stock = random.Int64N(1e9), random.Int64N(3), random.Int64N(3), random.Int64N(2000)
		if p.Untracked = i%7 == 0; i%5 == 0 {
			p.ExpectedOn, p.TaxClass = time.Date(2030, 2, 1, 0, 0, 0, 0, time.UTC), "reduced"
		}
		if i%3 == 0 {
			p.Group, p.Picture = pick(), "/p.png"
			p.Rules = catalog.Rules{LimitPerCustomer: 2, SaleStartsAt: time.Date(2030, 1, 2, 3, 4, 5, 6000, time.UTC)}
		}
		return nil
	}))
	return skus
}

func TestExportThenImportIsTheIdentity(t *testing.T) {
	t.Parallel()
	from := newShop(t)
	skus := from.stockAwkwardly()
	file, want := from.export(), must(from.Catalog.GetMany(t.Context(), skus)) // before the counts raise their versions
	for way, saved := range map[string]string{"as it is": file, "semicolons": asCSV(records(file), ';'), "workbook": asWorkbook(records(file), nil)} {
		if summary := from.load(saved, count); summary.Unchanged != len(skus) || len(summary.Notes)+len(summary.Ignored) > 0 {
			t.Errorf("%s: %+v", way, summary)
		}
	}
	to := newShop(t)
	to.load(file, keep)
	got := must(to.Catalog.GetMany(t.Context(), skus))
	for _, sku := range skus {
		if got[sku] != want[sku] {
			t.Errorf("got %+v, want %+v", got[sku], want[sku])
		}
	}
}

func TestExportedTextStaysTextInASpreadsheet(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.stockAwkwardly()
	var skus []string
	for _, row := range records(s.export()) {
		skus = append(skus, row[0])
		for _, cell := range row {
			if strings.IndexAny(cell, "=+-@＝\t ") == 0 {
				t.Errorf("%q is unguarded", cell)
			}
		}
	}
	for _, want := range []string{"'007", "'1.50", "'1E5", "'4006381333931", "'TRUE", "'3/4", "'MAR1", "'1-Jan", "'10:30", "'5%", "42", "a,b"} {
		if !slices.Contains(skus, want) {
			t.Errorf("no cell reads %q", want)
		}
	}
}

func TestAFormsLineEndsAreNoChange(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	must(s.Catalog.Create(t.Context(), catalog.Product{SKU: "A", Details: catalog.Details{Name: "a", Description: "one\r\ntwo"}}, ""))
	wantNotes(t, s.load(s.export(), keep).Changes)
}

func TestUnitsThatOrdersHoldAreNotForSaleInAnotherShop(t *testing.T) {
	t.Parallel()
	from, to := newShop(t), newShop(t)
	from.load(catalogue(1), keep)
	from.move("P0000", sale(2))
	wantNotes(t, to.load(from.export(), keep).Notes, "orders held 2 of the 5 on hand, so it starts at 3")
	to.wantStock("P0000", 3)
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestAnExportStreamsOneView(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.load(catalogue(1000), keep)
	want := s.export()
	var got strings.Builder
	writes := 0
	err := (sheet.Exporter{DB: s.DB}).Products(t.Context(), writerFunc(func(p []byte) (int, error) {
		writes++
		s.move("P0999", sale(1))
		return got.Write(p)
	}), "USD")
	if err != nil || writes < 2 || timeless(got.String()) != timeless(want) {
		t.Errorf("%d writes, the same view: %t, %v", writes, timeless(got.String()) == timeless(want), err)
	}

	full := errors.New("disk full")
	if err := (sheet.Exporter{DB: s.DB}).Products(t.Context(), writerFunc(func([]byte) (int, error) { return 0, full }), "USD"); !errors.Is(err, full) {
		t.Errorf("got %v", err)
	}
}

func TestExportMovements(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.load(catalogue(501), sheet.Options{Actor: "=me"})
	// The first page ends between this product's rows.
	s.move("P0499", stock.Movement{Kind: stock.Sale, Delta: -2, Committed: 2, Ref: "o1"}, sale(1), shipment(2))
	var out strings.Builder
	rows := records(must(&out, (sheet.Exporter{DB: s.DB}).Movements(t.Context(), &out)).String())
	var got []string
	for _, row := range rows[500:] {
		got = append(got, fmt.Sprint(row[0], " ", strings.Join(row[2:], ",")))
	}
	want := []string{
		"P0499 opening,5,0,5,,import,'=me,5,0",
		"P0499 sale,-2,2,3,o1,,,0,0", "P0499 sale,-1,1,2,,,,0,0", "P0499 shipment,0,-2,2,,,,-2,0",
		"P0500 opening,5,0,5,,import,'=me,5,0",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	wantNotes(t, problems(t, out.String()), "only products")
}
