package sheet_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/sheet"
	"github.com/shop/shop/internal/stock"
	"github.com/shop/shop/internal/test/testdb"
)

var (
	keep  = sheet.Options{}
	add   = sheet.Options{Stock: sheet.Add}
	count = sheet.Options{Stock: sheet.Count}
)

func TestStockChangesOnlyWhenAskedTo(t *testing.T) {
	for mode, want := range map[sheet.StockMode]int64{sheet.Add: 6, sheet.Count: 5, sheet.Keep: 1} {
		t.Run("mode "+string(mode), func(t *testing.T) {
			t.Parallel()
			s := newShop(t)
			s.load("sku,name,price,stock\nA,a,1,1\nBlank,b,1,7\n", keep)
			summary := s.load("sku,stock\nA,5\nBlank,\n", sheet.Options{Stock: mode})
			s.wantStock("A", want)
			s.wantStock("Blank", 7)
			if mode == sheet.Keep {
				wantLine(t, summary, "Stock was left unchanged for 1 existing product,")
			}
		})
	}
}

func TestCountIncludesWhatOrdersHold(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.load("sku,name,price,stock\nA,a,1,10\nB,b,1,10\n", keep)
	s.move("A", sale(4))
	s.move("B", sale(4))
	summary := s.load("sku,price,stock\nA,2,9\nB,2,3\nTypo,2,3\n", sheet.Options{Stock: sheet.Count, Actor: "stockroom"})
	s.wantStock("A", 5)
	if p := s.get("B"); p.Stock != 0 || p.Short() != 1 {
		t.Errorf("a count below what orders hold gave %+v", p)
	}
	wantNotes(t, summary.Changes, `row 2, SKU "A": on hand 10 → 9, price 1.00 → 2.00`, `"B": on hand 10 → 3`)
	wantNotes(t, summary.Short, `row 3, SKU "B": short by 1: orders hold 4, and 3 are on hand`)
	wantNotes(t, summary.Refused, `row 4, SKU "Typo": no product has this SKU`)
	last := must(s.Inventory.Movements(t.Context(), "A", "", 1)).Items[0].Movement
	if want := (stock.Movement{Kind: stock.Count, Delta: -1, Location: "main", Reason: "import", Actor: "stockroom"}); last != want {
		t.Errorf("got %+v, want %+v", last, want)
	}
}

func TestCountOnAnExportUndoesNoSaleOrShipment(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.load("sku,name,price,stock\nA,a,1,10\nB,b,1,10\nC,c,1,10\n", keep)
	file := setCell(setCell(setCell(s.export(), 2, "on_hand", "12"), 3, "on_hand", "12"), 4, "stock", "7")
	s.move("A", sale(3))
	s.move("B", sale(3), shipment(3))
	for range 2 {
		wantNotes(t, s.load(file, count).Notes, `row 3, SKU "B": units came or went since its count of 12, so on hand is 9`)
		s.wantStock("A", 9)
		s.wantStock("B", 9)
		s.wantStock("C", 7)
	}
	wantNotes(t, problems(t, setCell(s.export(), 2, "stock", "20")), "row 2: stock: orders hold 3 more")
}

func TestImportingTwiceChangesNothingMore(t *testing.T) {
	for _, opts := range []sheet.Options{keep, count, {HideNew: true}} {
		t.Run(fmt.Sprint(opts.Stock, opts.HideNew), func(t *testing.T) {
			t.Parallel()
			s := newShop(t)
			for _, name := range []string{"own.csv", "shopify-older.csv", "woocommerce.csv"} {
				first := s.load(fixture(name), opts)
				before := s.get(first.Changes[0].SKU)
				if opts.Stock == sheet.Count {
					before.Version++ // a count that matched leaves its movement
				}
				if again := s.load(fixture(name), opts); again.Unchanged != first.Created || s.get(before.SKU) != before {
					t.Errorf("%s: %+v", name, again)
				}
			}
		})
	}
}

func TestNewProductsCanWaitHidden(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.load("sku,name,price\nOld,o,1\n", keep)
	const file = "sku,name,price,hidden\nOld,o,1,false\nNew,n,1,false\n"
	s.load(file, sheet.Options{HideNew: true})
	if s.get("Old").Hidden || !s.get("New").Hidden {
		t.Error("only the new product should be hidden")
	}
	wantNotes(t, s.load(file, keep).Changes, `"New": hidden true → false`)
}

func TestWhatAFileLacksIsLeftAlone(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.load(fixture("shopify-older.csv"), keep)
	s.load("sku,limit_per_customer,sale_starts_at\n0042,2,2030-01-01T00:00Z\n", keep)
	want := s.get("TEE M/5'").Details
	if want.LimitPerCustomer != 2 {
		t.Fatal("the limit did not reach the rest of the group")
	}
	summary := s.load("sku,name,price,group,description,sale_starts_at,prise\nTEE M/5',,,,,,3\n", keep)
	wantLine(t, summary, `not used: "prise"`)
	s.load("Handle,Variant SKU,Variant Price\ntee,TEE M/5',7\n", keep)
	if want.Price = 700; s.get("TEE M/5'").Details != want {
		t.Errorf("got %+v, want %+v", s.get("TEE M/5'").Details, want)
	}

	// In an export, a blank is a value.
	file := s.export()
	for _, row := range []int{2, 3, 5} {
		file = setCell(file, row, "sale_starts_at", "")
	}
	if s.load(file, keep); !s.get("0042").SaleStartsAt.IsZero() {
		t.Error("the start time was not cleared")
	}
}

func TestRepeatedSKUsStayWithTheirProducts(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	const header, a, b, c = "Handle,Title,Option1 Value,Variant SKU,Variant Price\n", "a,A,Red,X,1\n", "b,B,Red,X,2\n", "c,C,Red,X,3\n"
	s.load(header+a+b, keep)
	for _, file := range []string{b + a, b, a} {
		if summary := s.load(header+file, keep); summary.Unchanged != summary.Total {
			t.Errorf("%q: %+v", file, summary)
		}
	}
	wantNotes(t, s.load(header+c+b+a, keep).Changes, `SKU "c/Red": new`)

	long := strings.Repeat("é", 100)
	made := s.load(header+long+",L,S,,1\n"+long+",,M,,1\n", keep)
	if made.Created != 2 {
		t.Errorf("handles longer than a SKU: %+v", made)
	}
}

// Few handles and SKUs, some of which look made, collide in every way as one file follows another.
func TestAVariantWhoseSKUChangesIsNotStockedTwice(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	const header = "Handle,Title,Option1 Value,Variant SKU,Variant Price,Variant Inventory Qty\n"
	s.load(header+"tee,Tee,S,,5,3\ntee,,M,OLD,5,3\ntee,,L,OLD,5,3\n", keep)
	mended := header + "tee,Tee,S,T-S,6,3\ntee,,M,T-M,6,3\ntee,,L,T-L,6,3\ntee,,XL,T-XL,6,3\n"
	summary := s.load(mended, keep)
	wantNotes(t, summary.Changes, `"tee/S": price`, `"OLD": price`, `"tee/L": price`, `"T-XL": new`)
	wantNotes(t, summary.Notes, `changed to "T-S"`, `changed to "T-M"`, `changed to "T-L"`)
	wantNotes(t, s.load(mended, keep).Changes)

	// In the shop's own format, only the SKU says which product is meant.
	wantNotes(t, s.load("sku,name,group,variant,price\nSLIM,Slim tee,tee,S,7\n", keep).Changes, `"SLIM": new`)
}

func TestEveryRowGetsAProductOfItsOwn(t *testing.T) {
	t.Parallel()
	s, random := newShop(t), rand.New(rand.NewPCG(5, 6))
	imported := 0
	for round := range 200 {
		id := strconv.Itoa(round / 10)
		handles, skus := []string{"a" + id, "b" + id, "c" + id}, []string{"", "X" + id, "X" + id, "Y" + id, "a" + id, "b" + id + "/S"}
		file := "Handle,Title,Option1 Value,Variant SKU,Variant Price\n"
		for _, n := range random.Perm(6)[:1+random.IntN(4)] {
			file += fmt.Sprintf("%s,T,%s,%s,%d\n", handles[n/2], []string{"", "S"}[n%2], skus[random.IntN(len(skus))], round)
		}
		plan, err := sheet.Read(strings.NewReader(file), "USD")
		if err != nil {
			continue
		}
		imported++
		first := must(s.Apply(t.Context(), plan, keep, nil))
		changed := map[string]bool{}
		for _, change := range first.Changes {
			changed[change.SKU] = true
		}
		if again := must(s.Preview(t.Context(), plan, keep)); len(changed) != first.Total || again.Unchanged != first.Total {
			t.Fatalf("%s\nfirst %v\nagain %v", file, first.Changes, again.Changes)
		}
	}
	if imported < 150 {
		t.Errorf("only %d files could be read", imported)
	}
}

func TestAModeNeedsQuantities(t *testing.T) {
	t.Parallel()
	for _, opts := range []sheet.Options{add, {Stock: "set"}} {
		if _, err := newShop(t).Apply(t.Context(), read(t, "sku,price\nA,1\n"), opts, nil); fault.CodeOf(err) != fault.InvalidRequest {
			t.Errorf("%+v: %v", opts, err)
		}
	}
}

// catalogue lists products P0000 and on, with 5 units each.
func catalogue(products int) string {
	var file strings.Builder
	file.WriteString("sku,name,price,stock\n")
	for i := range products {
		fmt.Fprintf(&file, "P%04d,Product %d,1.50,5\n", i, i)
	}
	return file.String()
}

func (s shop) wantEveryStock(want string) {
	s.t.Helper()
	for _, row := range records(s.export())[1:] {
		if row[7] != want {
			s.t.Fatalf("%s has %s on hand, want %s", row[0], row[7], want)
		}
	}
}

func TestAnInterruptedDeliveryIsAddedOnce(t *testing.T) {
	t.Parallel()
	s, file := newShop(t), catalogue(600)
	ctx, interrupt := context.WithCancel(t.Context())
	stopped, err := s.Apply(ctx, read(t, file), add, func(int, int) { interrupt() })
	if written := len(records(s.export())) - 1; !errors.Is(err, context.Canceled) || stopped.Created != written || written == 600 {
		t.Fatalf("%d written, %d reported: %v", written, stopped.Created, err)
	}
	wantLine(t, stopped, "It stopped after 250 of 600 products.\nTo finish, import the same file")

	if rest := s.load(file, add); rest.Resumed != 250 || rest.Created != 350 {
		t.Errorf("resumed at %d and created %d", rest.Resumed, rest.Created)
	}
	s.wantEveryStock("5")
	s.load(file, add) // a second delivery
	s.wantEveryStock("10")
}

func TestADeliveryStartedTwiceAtOnceIsAddedOnce(t *testing.T) {
	t.Parallel()
	s, plan := newShop(t), read(t, catalogue(600))
	_, err := s.Apply(t.Context(), plan, add, func(int, int) { must(s.Apply(t.Context(), plan, add, nil)) })
	if !errors.Is(err, sheet.ErrOvertaken) {
		t.Errorf("got %v", err)
	}
	s.wantEveryStock("5")
}

func TestSalesDuringAnImportAreNotUndone(t *testing.T) {
	t.Parallel()
	s, file := newShop(t), catalogue(600)
	s.load(file, keep)
	sold := int64(0)
	must(s.Apply(t.Context(), read(t, strings.ReplaceAll(file, ",5\n", ",8\n")), count, func(int, int) {
		s.move("P0000", sale(1))
		s.move("P0599", sale(1))
		sold++
	}))
	if sold < 2 {
		t.Fatal("the import was one transaction")
	}
	s.wantStock("P0000", 8-sold)
	s.wantStock("P0599", 8-sold)
}

func TestAnImportOutlastsOneLockTimeout(t *testing.T) {
	for _, table := range []string{"product", "product_page"} { // met by a read, and with the commit
		t.Run(table, func(t *testing.T) {
			s := newShop(t)
			s.load("sku,name,price,stock,description\nA,a,1,1,one\n", keep)
			tx := must(s.DB.Begin(t.Context()))
			must(tx.Conn().ExecContext(t.Context(), "SELECT sku FROM "+table+" FOR UPDATE"))
			done, plan := make(chan error, 1), read(t, "sku,description\nA,two\n")
			go func() {
				_, err := s.Apply(t.Context(), plan, keep, nil)
				done <- err
			}()
			testdb.Eventually(t, "the import has waited in vain", func() bool {
				must(tx.ServerNow(t.Context())) // or the server would end the session
				return s.DB.Stats.LockTimeouts.Load() > 0
			})
			tx.Rollback()
			if err := <-done; err != nil || must(s.Catalog.Get(t.Context(), "A")).Description != "two" {
				t.Errorf("got %v", err)
			}
		})
	}
}
