package sheet_test

import (
	"bytes"
	"encoding/csv"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/sheet"
	"github.com/shop/shop/internal/stock"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/test/testdb"
)

func TestMain(m *testing.M) { testdb.Main(m) }

// A shop is an importer on a database of its own.
type shop struct {
	sheet.Importer
	t *testing.T
}

func newShop(t *testing.T) shop {
	db := testdb.New(t)
	inventory := stock.New(db)
	return shop{sheet.Importer{DB: db, Catalog: catalog.New(db, inventory), Inventory: inventory}, t}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func fixture(name string) string { return string(must(os.ReadFile("testdata/" + name))) }

func read(t *testing.T, file string) *sheet.Plan {
	t.Helper()
	plan, err := sheet.Read(strings.NewReader(file), "USD")
	if err != nil {
		t.Fatalf("read: %v", err)
	}
	return plan
}

func problems(t *testing.T, file string) sheet.Problems {
	t.Helper()
	_, err := sheet.Read(strings.NewReader(file), "USD")
	found, ok := errors.AsType[sheet.Problems](err)
	if !ok {
		t.Fatalf("got %v, want problems", err)
	}
	return found
}

// load imports a file, and holds every import in the tests to its preview.
func (s shop) load(file string, opts sheet.Options) sheet.Summary {
	s.t.Helper()
	plan, before := read(s.t, file), timeless(s.export())
	preview := must(s.Preview(s.t.Context(), plan, opts))
	if timeless(s.export()) != before {
		s.t.Fatal("the preview changed the shop")
	}
	summary := must(s.Apply(s.t.Context(), plan, opts, nil))
	if !slices.Equal(preview.Changes, summary.Changes) || !slices.Equal(preview.Refused, summary.Refused) || !slices.Equal(preview.Notes, summary.Notes) {
		s.t.Fatalf("previewed %+v, but did %+v", preview, summary)
	}
	return summary
}

func (s shop) export() string {
	s.t.Helper()
	var out strings.Builder
	if err := (sheet.Exporter{DB: s.DB}).Products(s.t.Context(), &out, "USD"); err != nil {
		s.t.Fatal(err)
	}
	return out.String()
}

// timeless drops the one column in which two exports of the same shop differ.
func timeless(export string) string { return without(export, "exported_at") }

func without(file, column string) string {
	rows := records(file)
	at := slices.Index(rows[0], column)
	for i := range rows {
		rows[i] = slices.Delete(rows[i], at, at+1)
	}
	return asCSV(rows, ',')
}

func (s shop) get(sku string) catalog.Product { return must(s.Catalog.Get(s.t.Context(), sku)) }

func (s shop) move(sku string, movements ...stock.Movement) {
	s.t.Helper()
	ctx := s.t.Context()
	err := s.DB.Transact(ctx, func(tx *store.Tx) error {
		ledger := must(s.Inventory.Open(ctx, tx, []string{sku}, true))
		for _, m := range movements {
			ledger.Account(sku).Move(m)
		}
		return ledger.Save(ctx, stock.CompareAndSet)
	})
	if err != nil {
		s.t.Fatal(err)
	}
}

func sale(units int64) stock.Movement {
	return stock.Movement{Kind: stock.Sale, Delta: -units, Committed: units}
}

func shipment(units int64) stock.Movement {
	return stock.Movement{Kind: stock.Shipment, Committed: -units}
}

func (s shop) wantStock(sku string, want int64) {
	s.t.Helper()
	if got := s.get(sku).Stock; got != want {
		s.t.Errorf("%s has stock %d, want %d", sku, got, want)
	}
}

// wantNotes takes a part of each note, in order.
func wantNotes(t *testing.T, notes []sheet.Note, parts ...string) {
	t.Helper()
	if !slices.EqualFunc(notes, parts, func(n sheet.Note, part string) bool { return strings.Contains(n.String(), part) }) {
		t.Errorf("got\n%v\nwant\n%s", sheet.Problems(notes), strings.Join(parts, "\n"))
	}
}

func wantLine(t *testing.T, summary sheet.Summary, part string) {
	t.Helper()
	if text := strings.Join(summary.Lines(), "\n"); !strings.Contains(text, part) {
		t.Errorf("the summary lacks %q:\n%s", part, text)
	}
}

func records(file string) [][]string {
	return must(csv.NewReader(strings.NewReader(strings.TrimPrefix(file, "\uFEFF"))).ReadAll())
}

func asCSV(rows [][]string, separator rune) string {
	var out strings.Builder
	w := csv.NewWriter(&out)
	w.Comma = separator
	_ = w.WriteAll(rows)
	return out.String()
}

// setCell edits a file as a merchant would. Row 1 is the header.
func setCell(file string, row int, column, value string) string {
	rows := records(file)
	rows[row-1][slices.Index(rows[0], column)] = value
	return asCSV(rows, ',')
}

func asWorkbook(rows [][]string, edit func(*excelize.File) error) string {
	book := excelize.NewFile()
	var errs []error
	for i, row := range rows {
		errs = append(errs, book.SetSheetRow("Sheet1", must(excelize.CoordinatesToCellName(1, i+1)), &row))
	}
	if edit != nil {
		errs = append(errs, edit(book))
	}
	var out bytes.Buffer
	return must(&out, errors.Join(append(errs, book.Write(&out))...)).String()
}
