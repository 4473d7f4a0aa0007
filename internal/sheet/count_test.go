package sheet_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/sheet"
	"github.com/shop/shop/internal/stock"
)

func (s shop) addLocation(code string) {
	must(0, s.Inventory.AddLocation(s.t.Context(), stock.Location{Code: code, Name: code}))
}

func (s shop) wantLying(sku, want string) {
	s.t.Helper()
	if got := fmt.Sprint(must(s.Inventory.Balance(s.t.Context(), sku)).Locations); got != want {
		s.t.Errorf("%s lies %s, want %s", sku, got, want)
	}
}

func (s shop) wantRefusal(file string, opts sheet.Options, part string) {
	s.t.Helper()
	if _, err := s.Apply(s.t.Context(), read(s.t, file), opts, nil); err == nil || !strings.Contains(err.Error(), part) {
		s.t.Errorf("got %v, want %q", err, part)
	}
}

func TestALateCountUndoesNoShipment(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.load(catalogue(2), keep)
	late := sheet.Options{Stock: sheet.Count, AsOf: must(s.DB.ServerNow(t.Context()))}
	s.move("P0000", sale(2), shipment(2))
	s.load("sku,stock\nP0000,30\nP0001,5\n", late)
	s.wantStock("P0000", 28)
	if last := must(s.Inventory.Movements(t.Context(), "P0001", "", 1)).Items[0]; last.Kind != stock.Count || last.Delta != 0 {
		t.Errorf("a count that matched left %+v", last)
	}
	s.wantRefusal(catalogue(1), sheet.Options{Stock: sheet.Add, AsOf: late.AsOf}, "time of a count")
}

func TestAnExportThatIsOutOfDateCountsNothing(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.load(catalogue(2), keep)
	file := setCell(s.export(), 2, "on_hand", "9")
	s.load(catalogue(2), count)
	wantNotes(t, s.load(file, count).Refused, "the shop has a later one")
	old := time.Now().AddDate(0, 0, -8).Format(time.RFC3339)
	file = setCell(setCell(file, 2, "exported_at", old), 3, "exported_at", old)
	wantNotes(t, s.load(file, count).Refused, "more than 7 days ago")
	s.wantEveryStock("5")

	// A given time is for the cells that were typed, and not for the others.
	s.move("P0001", sale(1), shipment(1))
	wantNotes(t, s.load(without(setCell(file, 3, "on_hand", "6"), "exported_at"), count).Refused, "on hand was 5 at the export and is 4 now")
	s.load(setCell(file, 2, "on_hand", "8"), sheet.Options{Stock: sheet.Count, AsOf: must(s.DB.ServerNow(t.Context()))})
	s.wantStock("P0000", 8)
	s.wantStock("P0001", 4)
}

func TestPreordersInAnExportAreNotCountedAsOnHand(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.load(catalogue(1), keep)
	must(s.Inventory.Adjust(t.Context(), stock.AdjustRequest{SKU: "P0000", Key: "k", Incoming: 20}))
	for _, file := range []string{s.export(), without(s.export(), "incoming")} {
		wantNotes(t, s.load(file, count).Changes)
	}
	wantNotes(t, s.load(setCell(without(s.export(), "stock"), 2, "incoming", "7"), count).Notes, "incoming is 7 in the file and stays 20")
}

func TestFilesWithLocations(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.load(catalogue(1), keep)
	if header := records(s.export())[0]; strings.Contains(strings.Join(header, ","), "@") {
		t.Errorf("a shop with one location exports %q", header)
	}
	s.addLocation("attic")
	s.load(catalogue(2), sheet.Options{Stock: sheet.Add, Location: "attic"})
	s.wantLying("P0000", "[{main 5} {attic 5}]")
	s.wantLying("P0001", "[{main 0} {attic 5}]")
	s.load("sku,stock\nP0000,4\n", sheet.Options{Stock: sheet.Count, Location: "attic"})

	file := setCell(s.export(), 2, "on_hand@attic", "7")
	s.move("P0000", sale(1), shipment(1))
	s.load(file, count)
	s.wantLying("P0000", "[{main 4} {attic 7}]")
	s.wantRefusal(file, sheet.Options{Stock: sheet.Count, Location: "attic"}, "names its own")
	s.wantRefusal("sku,name,on_hand@atic\nP0000,a,1\n", count, "one of the shop's locations")
	wantNotes(t, problems(t, setCell(file, 2, "on_hand", "50")), "not the sum of its locations")
	wantNotes(t, s.load("Handle,Variant SKU,Variant Inventory Qty\np,P0000,11\n", count).Refused, "the file gives its total")

	other := newShop(t)
	other.load(s.export(), keep)
	other.wantLying("P0000", "[{main 4} {attic 7}]")

	var out strings.Builder
	if movements := must(&out, (sheet.Exporter{DB: s.DB}).Movements(t.Context(), &out)).String(); !strings.Contains(movements, "count,3,0,11,,import,,3,0,attic,0,\n") {
		t.Errorf("got %s", movements)
	}
}

const socks = "Handle,Title,Option1 Value,Variant SKU,Variant Inventory Qty,Variant Price\nsock,Sock,S,SOCK-S,11,2\nsock,,M,SOCK-M,6,2\n"

func TestShopifysInventory(t *testing.T) {
	const start = "Handle,Title,Option1 Name,Option1 Value,SKU,"
	for name, file := range map[string]string{
		"a column each": start + "HS Code,COO,Stall,Depot\nsock,Sock,Size,S,SOCK-S,,,2,9\nsock,Sock,Size,M,,,,not stocked,6\n",
		"a row each": start + "Location,Incoming,Unavailable,Committed,Available,On hand\n" +
			"sock,Sock,Size,S,SOCK-S,Stall,0,0,0,2,2\nsock,Sock,Size,M,,Depot,5,0,0,6,6\nsock,Sock,Size,S,SOCK-S,depot,0,1,2,9,12\n",
		"current and new": start + "Location,Bin name,Committed (not editable),Available (not editable),On hand (current),On hand (new)\n" +
			"sock,Sock,Size,S,SOCK-S,Stall,,0,2,2,\nsock,Sock,Size,S,SOCK-S,Depot,A1,0,1,1,9\n" +
			"sock,Sock,Size,M,NEW,Stall,,not stocked,not stocked,Not stocked,\nsock,Sock,Size,M,NEW,Depot,,0,6,6,\n",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newShop(t)
			wantNotes(t, s.load(file, keep).Refused, "product export first", "product export first")
			s.load(socks, keep)
			s.wantRefusal(file, add, "import it as a count")
			wantLine(t, s.load(file, count), `A location was made for each of "Stall", "Depot"`)
			wantNotes(t, s.load(file, count).Changes)
			s.wantLying("SOCK-S", "[{main 0} {Depot 9} {Stall 2}]")
			s.wantStock("SOCK-M", 6)
		})
	}
}

func TestShopifysOnlyLocationIsMain(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.load(socks, keep)
	const file = "Handle,Option1 Value,SKU,Location,Available\nsock,S,SOCK-S,1 High Street,4\n"
	s.load(file, count)
	s.wantLying("SOCK-S", "[{main 4}]")
	wantNotes(t, problems(t, file+"sock,S,SOCK-S,1 High Street,5\n"), "row 3: it repeats the product of row 2")
}

func TestOtherProgramsMarkWhatIsUntracked(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.load("sku,name,price,stock\nCounted,c,1,3\nNever,n,1,0\n", keep)
	summary := s.load("Handle,Title,Variant SKU,Variant Inventory Tracker,Variant Inventory Policy,Variant Inventory Qty,Variant Price\n"+
		"a,A,Song,,deny,9,1\nb,B,Boot,shopify,continue,2,1\nc,c,Counted,,deny,0,1\nn,n,Never,,deny,0,1\n", count)
	wantNotes(t, summary.Notes, "quantity of 9 is not used", "set its incoming", "it stays tracked")
	s.wantStock("Counted", 3)
	s.load("ID,Type,SKU,Name,In stock?,Stock,Regular price,Parent\n1,simple,Free,f,1,,1,\n2,simple,Gone,g,0,,1,\n3,simple,Kept,k,1,0,1,\n"+
		"4,variable,P,p,1,8,,\n5,variation,Shared,s,1,,1,P\n", keep)
	for sku, want := range map[string]bool{"Song": true, "Never": true, "Free": true, "Boot": false, "Counted": false, "Gone": false, "Kept": false, "Shared": false} {
		if s.get(sku).Untracked != want {
			t.Errorf("%s: untracked is %t", sku, !want)
		}
	}
}

func TestSizesJoinOneListingInTheFilesOrder(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.load("sku,name,group,price,stock_qty\nS,Vest,Vest,1,25\nM,Vest,vest,1,1\n", keep)
	wantNotes(t, s.load("sku,name,group,price\nL,Vest,VEST,1\n", keep).Notes, "differs only in letter case")
	for position, sku := range []string{"S", "M", "L"} {
		if p := s.get(sku); p.Group != "Vest" || p.Position != int64(position) {
			t.Errorf("got %+v", p)
		}
	}
	s.wantStock("S", 25)
}

func TestTheFileWinsNoConflictThatChangedSinceItWasShown(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.load(catalogue(1), keep)
	file := setCell(s.export(), 2, "price", "2")
	s.edit("P0000", func(d *catalog.Details) { d.Price = 300 })
	opts := sheet.Options{Conflicts: sheet.FileWins, ShownConflicts: s.load(file, keep).ConflictKeys}
	s.edit("P0000", func(d *catalog.Details) { d.Price = 400 })
	wantNotes(t, s.load(file, opts).Refused, "since the preview")
	s.edit("P0000", func(d *catalog.Details) { d.Price = 300 })
	wantNotes(t, s.load(file, opts).Changes, "price 3.00 → 2.00")
}
