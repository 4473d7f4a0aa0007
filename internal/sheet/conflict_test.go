package sheet_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/sheet"
)

func (s shop) edit(sku string, edit func(*catalog.Details)) {
	must(s.Catalog.Update(s.t.Context(), sku, 0, edit))
}

func TestAnExportWritesOnlyWhatWasEdited(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.load(catalogue(4), keep)
	s.edit("P0000", func(d *catalog.Details) { d.Description = "one\r\ntwo" })
	rows := records(setCell(setCell(s.export(), 2, "description", "three"), 3, "price", "2"))
	slices.Reverse(rows[1:])
	file := asCSV(slices.Delete(rows, 1, 2), ';') // sorted, a row deleted, and saved another way
	file = strings.ReplaceAll(strings.ReplaceAll(file, "1.50", "1,5"), "false", "FALSE")

	drop := catalog.Rules{LimitPerCustomer: 1, SaleStartsAt: time.Date(2090, 1, 1, 0, 0, 0, 0, time.UTC)}
	s.edit("P0001", func(d *catalog.Details) { d.Rules = drop })
	s.edit("P0002", func(d *catalog.Details) { d.Price, d.Picture = 900, "/new.png" })
	s.move("P0001", sale(1), shipment(1))

	summary := s.load(file, count)
	wantNotes(t, summary.Refused)
	wantNotes(t, summary.Changes, `"P0001": price 1.50 → 2.00`, `"P0000": another description`)
	wantNotes(t, summary.Notes, "so kept: price, picture", "so kept: limit_per_customer, sale_starts_at", "on hand stays at 4")
	if p := s.get("P0001"); p.Rules != drop || p.Stock != 4 || s.get("P0002").Price != 900 {
		t.Errorf("got %+v", p)
	}
	wantNotes(t, s.load(file, count).Changes)
}

func TestAFieldThatBothChangedIsDecidedByTheMerchant(t *testing.T) {
	for winner, want := range map[sheet.Winner]catalog.Details{
		sheet.Nobody: {Name: "Product 0", Price: 300}, sheet.ShopWins: {Name: "Mine", Price: 300}, sheet.FileWins: {Name: "Mine", Price: 200},
	} {
		t.Run("winner "+string(winner), func(t *testing.T) {
			t.Parallel()
			s := newShop(t)
			s.load(catalogue(1), keep)
			file := setCell(setCell(s.export(), 2, "price", "2"), 2, "name", "Mine")
			s.edit("P0000", func(d *catalog.Details) { d.Price = 300 })
			summary := s.load(file, sheet.Options{Conflicts: winner})
			wantNotes(t, append(summary.Refused, summary.Notes...), `price is "3.00" in the shop and "2.00" in the file`)
			if p := s.get("P0000"); p.Name != want.Name || p.Price != want.Price || (len(summary.Refused) > 0) != (winner == sheet.Nobody) {
				t.Errorf("got %+v after %+v", p, summary)
			}
		})
	}
}

func TestACopiedRowIsNotTakenForAnotherProducts(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.load(catalogue(2), keep)
	first := asCSV(records(s.export())[:2], ',')
	wantNotes(t, s.load(setCell(first, 2, "sku", "P0001"), keep).Refused, `name is "Product 1" in the shop and "Product 0" in the file`)
	wantNotes(t, s.load(setCell(first, 2, "sku", "NEW"), keep).Changes, "new: Product 0")
	wantNotes(t, problems(t, setCell(first, 2, "as_exported", "B12")), "the cell was changed")
}

func TestAnExportWithoutItsRecordWritesWhatDiffers(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.load(catalogue(1), keep)
	s.move("P0000", sale(1), shipment(1))
	summary := s.load("sku,name,price,on_hand,committed,stock,on_hand_at_export\nP0000,Product 0,2.00,5,0,5,5\n", count)
	wantNotes(t, summary.Changes, `"P0000": price 1.50 → 2.00`)
	wantLine(t, summary, "no as_exported column")
	s.wantStock("P0000", 4)
}

func TestADeliveryChangesQuantitiesOnly(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.load(catalogue(1), keep)
	if _, err := s.Apply(t.Context(), read(t, s.export()), add, nil); err == nil || !strings.Contains(err.Error(), "this shop's export") {
		t.Errorf("an export as a delivery: %v", err)
	}
	wantNotes(t, s.load("sku,name,price,qty\nP0000,SUPPLIER 17,0.40,3\n", add).Notes, "not used: name, price")
	if p := s.get("P0000"); p.Name != "Product 0" || p.Price != 150 || p.Stock != 8 {
		t.Errorf("got %+v", p)
	}
}

func TestAnEditedExportShowsAProductWhileNewOnesAreHidden(t *testing.T) {
	t.Parallel()
	s, hideNew := newShop(t), sheet.Options{HideNew: true}
	const list = "sku,name,price,hidden\nA,a,1,false\n"
	s.load(list, hideNew)
	wantNotes(t, s.load(list, hideNew).Notes, "it stays hidden")
	wantNotes(t, s.load(setCell(s.export(), 2, "hidden", "false"), hideNew).Changes, "hidden true → false")
}
