package sheet_test

import (
	"archive/zip"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/unicode"

	"github.com/shop/shop/internal/sheet"
)

// savings are ways in which people save a table.
var savings = map[string]func(rows [][]string) string{
	"semicolons": func(rows [][]string) string { return asCSV(rows, ';') },
	"Windows":    func(rows [][]string) string { return "\uFEFF" + strings.ReplaceAll(asCSV(rows, ','), "\n", "\r\n") },
	"old Mac":    func(rows [][]string) string { return strings.ReplaceAll(asCSV(rows, ','), "\n", "\r") },
	"Unicode text": func(rows [][]string) string {
		return must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(asCSV(rows, '\t')))
	},
	"title and empty rows": func(rows [][]string) string {
		return "sep=;\nStock list, \"spring\n\n" + asCSV(rows[:2], ';') + "\n  \n;;;\n" + asCSV(rows[2:], ';') + ";;"
	},
	"capitals and spaces in the header": func(rows [][]string) string {
		for i, name := range rows[0] {
			rows[0][i] = " " + strings.ToUpper(strings.ReplaceAll(name, "_", " ")) + " "
		}
		return asCSV(rows, ',')
	},
	"columns reversed": func(rows [][]string) string {
		for _, row := range rows {
			slices.Reverse(row)
		}
		return asCSV(rows, ',')
	},
	"workbook with a title": func(rows [][]string) string {
		return asWorkbook(append([][]string{{"Stock list"}, nil}, rows...), nil)
	},
}

func TestFilesAsPeopleSaveThemGiveTheSameShop(t *testing.T) {
	for _, name := range []string{"own.csv", "shopify-older.csv", "shopify-newer.csv", "woocommerce.csv"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newShop(t)
			created := s.load(fixture(name), sheet.Options{})
			for way, save := range savings {
				// Add shows that the quantities were read too, and a preview leaves the shop for the next.
				got := must(s.Preview(t.Context(), read(t, save(records(fixture(name)))), sheet.Options{Stock: sheet.Add}))
				onlyStock := !slices.ContainsFunc(got.Changes, func(n sheet.Note) bool { return strings.Count(n.Text, "→") != 1 || strings.Contains(n.Text, ",") })
				if got.Updated+got.Unchanged != created.Created || got.Total != created.Total || got.Added != created.Opening || !onlyStock {
					t.Errorf("%s: %+v", way, got)
				}
				if got := must(s.Preview(t.Context(), read(t, save(records(fixture(name)))), keep)); got.Unchanged != created.Created {
					t.Errorf("%s, the details: %+v", way, got)
				}
			}
		})
	}
}

func TestSpellingsOfValues(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.load("sku,name,price,stock,hidden,sale_starts_at\nA,Boot,1234.50,1200,true,2030-03-04T10:00:00Z\n", sheet.Options{})
	const header = "SKU;Title;Price;Qty;Hidden;Sale starts at\n"
	for _, file := range []string{
		header + " A ; Boot ;1.234,50 $;1 200;WAHR;2030-03-04 11:00 +01:00\n",
		header + "A;Boot;USD 1,234.5;1200.0;Yes;2030/03/04 10:00 UTC\n",
		header + "A;Boot;1.2345E+03;1.2e3;1;2030-03-04t05:00:00-0500\n",
		"sku, name, price, stock\nA, \"Boot\", \"$1,234.50\", \"1,200\"\n",
	} {
		if got := s.load(file, sheet.Options{Stock: sheet.Count}); got.Unchanged != 1 {
			t.Errorf("%q: %+v", file, got)
		}
	}
}

func TestRetypedKeysStillJoinTheirRows(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.load("Handle,Title,Option1 Value,Variant Price\nCafé,\"Wrapped\nby hand\",S,1\ncafe\u0301,,M,1\n", sheet.Options{})
	if p := s.get("café/M"); p.Name != "Wrapped by hand" || p.Position != 2 {
		t.Errorf("got %+v", p)
	}
	summary := s.load("ID,Type,SKU,Name,Regular price,Parent\n7.0,variable,,Cap,,\n8,variation,S,Cap - Small,1,id:7\n9,variation,L,Hat - Large,1,HAT\n", sheet.Options{})
	wantNotes(t, summary.Changes, "new: Cap, Small", "new: Hat, Large")
	wantNotes(t, summary.Notes, `"L": its parent is not in the file`)
}

func TestWorkbookNumbersAreReadAsStoredAndSKUsAsShown(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.load(asWorkbook([][]string{{"sku", "name", "price", "stock", "hidden"}}, func(book *excelize.File) error {
		padded := must(book.NewStyle(&excelize.Style{CustomNumFmt: new("0000")}))
		rounded := must(book.NewStyle(&excelize.Style{NumFmt: 3}))
		return errors.Join(
			book.SetSheetRow("Sheet1", "A2", &[]any{4006381333931, "Pen", 2, 1, false}),
			book.SetSheetRow("Sheet1", "A5", &[]any{7, "Ink", 0, 1200, true, "a remark"}),
			book.SetCellDefault("Sheet1", "C5", "19.989999999999998"),
			book.SetCellStyle("Sheet1", "A5", "A5", padded),
			book.SetCellStyle("Sheet1", "C5", "D5", rounded),
		)
	}), sheet.Options{})
	s.wantStock("4006381333931", 1)
	if p := s.get("0007"); p.Price != 1999 || p.Stock != 1200 || !p.Hidden {
		t.Errorf("got %+v", p)
	}
}

func TestANumberThatBecameADateIsRefused(t *testing.T) {
	t.Parallel()
	wantNotes(t, problems(t, asWorkbook([][]string{{"sku", "name", "price", "stock"}}, func(book *excelize.File) error {
		style := func(format int) int { return must(book.NewStyle(&excelize.Style{NumFmt: format})) }
		return errors.Join(
			book.SetSheetRow("Sheet1", "A2", &[]any{"A", "Fine", 18598, 46143}),
			book.SetSheetRow("Sheet1", "A3", &[]any{"B", "Dated", 18598, 46143}),
			book.SetCellStyle("Sheet1", "C2", "C2", style(4)),
			book.SetCellStyle("Sheet1", "C3", "C3", style(17)),
			book.SetCellStyle("Sheet1", "D3", "D3", style(16)),
		)
	})), `row 3: price: "Dec-50" is a date`, `row 3: stock: "1-May" is a date`)
}

func TestAnUnquotedCommaInANumberIsRefused(t *testing.T) {
	t.Parallel()
	wantNotes(t, problems(t, "sku,name,price,stock,description\n"+
		"A,Decimals,8,50,3,\n"+
		"B,Thousands,8.50,1,200,\n"+
		"C,Both,$1,234.00,,\n"+
		"D,Only a comma at the end,8.50,3,,\n"+
		"E,Whole,8,50,\n"),
		"row 2: it has more cells", "row 3: it has more cells", "row 4: it has more cells")
}

func TestARowAddedToAnExportMayGiveOnlyStock(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.load(catalogue(1), keep)
	rows := records(s.export())
	file := asCSV(append(rows, make([]string, len(rows[0]))), ',')
	for column, value := range map[string]string{"sku": "NEW", "name": "New", "price": "1", "stock": "12"} {
		file = setCell(file, 3, column, value)
	}
	wantNotes(t, s.load(file, keep).Notes)
	s.wantStock("NEW", 12)
	s.load(setCell(setCell(file, 3, "stock", "4"), 2, "on_hand", ""), count)
	s.wantStock("NEW", 4)
	s.wantStock("P0000", 5)
}

func TestAQuantityHasOneSignAndATimeARealYear(t *testing.T) {
	t.Parallel()
	wantNotes(t, problems(t, "sku,stock,sale_starts_at\nA,+-5,\nB,--5,\nC,1,0001-01-01 00:00 UTC\nD,1,9999-12-31 23:00 -02:00\n"),
		"row 2: stock", "row 3: stock", `row 4: sale_starts_at: "0001-01-01 00:00 UTC" must be in the years`, "row 5: sale_starts_at")
}

func TestEveryUnreadableRowIsListed(t *testing.T) {
	t.Parallel()
	wantNotes(t, problems(t, "Spring list\nsku;name;price;stock;hidden;sale_starts_at;description\n"+
		"A;Fine;1;1;;;\"two\nlines\"\n"+
		"\n"+
		"B;b;1.234;1\n"+
		"C;c;€5;1,5\n"+
		"D;d;1;5.000;maybe\n"+
		"E;e;1;1;;03/04/2030 10:00\n"+
		"F;f;1;1;;2030-03-04 10:00\n"+
		"4,00638E+12;g;1;1\n"+
		"H;#REF!;1;1\n"+
		"I;5\" nail;1;1\n"+
		"J;j;1;1;;;one;two\n"+
		"A;Fine;2;2\n"+
		";;1;1\n"+
		strings.Repeat("K", 129)+";k;1;1\n"+
		"L;l;1"),
		`row 5: price: "1.234" can be read in two ways`,
		`row 6: price: "€5" is not an amount in USD`, `row 6: stock: "1,5" must be a whole number`,
		`row 7: hidden: "maybe"`, `row 7: stock: "5.000" can be read in two ways`,
		"row 8: sale_starts_at", `row 9: sale_starts_at: "2030-03-04 10:00" needs the year first and a time zone`,
		"row 10: sku: 4,00638E+12 is a long number", "row 11: name: #REF!", "row 12: a quotation mark", "row 13: it has more cells",
		`row 14, SKU "A": nothing tells it from row 3`, "row 15: it has no SKU", "row 16: sku must be at most 128 characters",
		"row 17: the file ends in the middle")
}

func TestFilesThatCannotBeImportedSayWhy(t *testing.T) {
	t.Parallel()
	twoSheets := func(book *excelize.File) error {
		must(book.NewSheet("Old"))
		return book.SetSheetRow("Old", "A1", &[]string{"sku", "stock"})
	}
	workbook := asWorkbook(records(fixture("own.csv")), nil)
	for _, c := range [][2]string{
		{"", "is empty"},
		{"sku,name\n", "no products"},
		{"First name,Email\na,b\n", "no header"},
		{"sku,name\nA,Caf\xe9\n", "CSV UTF-8"},
		{"\uFEFFsku,name\nA,Caf\xe9\n", "CSV UTF-8"},
		{"\xff\xfes\x00\x00\xd8k\x00", "CSV UTF-8"},
		{"\xD0\xCF\x11\xE0", "old .xls"},
		{workbook[:len(workbook)/2], "damaged"},
		{asWorkbook(records(fixture("own.csv")), twoSheets), `"Sheet1" and "Old" both hold products`},
		{"sku,stock,Qty\nA,1,2\n", `"stock" and "Qty" mean the same`},
		{"Title,URL handle,Price\nA,a,1\nB,b,2\nTotal:,,3\n", "row 4: it looks like a row of totals"},
		{"sku,price,currency\nA,1,EUR\n", `in "EUR" and the shop sells in USD`},
		{"sku,group,limit_per_customer\nA,g,1\nB,g,2\n", "limit_per_customer differs from row 2"},
		{"sku,picture\nA,javascript:alert(1)\n", "https://"},
		{"sku,name\nA,\"never closed\nB,b\n", "row 2: a quotation mark"},
		{"order_id,sku,name,quantity,price\n1,A,a,1,1\n", "only products"},
	} {
		wantNotes(t, problems(t, c[0]), c[1])
	}
	wantNotes(t, problems(t, "sku,stock\nA,1\nA,2\n"), `row 2, SKU "A": a later row repeats it`, `row 3, SKU "A": it repeats row 2`)
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestLimits(t *testing.T) {
	t.Parallel()
	if _, err := sheet.Read(endless{}, "USD"); err == nil || !strings.Contains(err.Error(), "larger than 128 MiB") {
		t.Errorf("an endless file: %v", err)
	}
	wantNotes(t, problems(t, "sku,stock\n"+strings.Repeat("A,\n", sheet.MaxRows+1)), "more than 250000 rows")
	wantNotes(t, problems(t, "sku,stock\nA"+strings.Repeat(",", 2000)+"\n"), "more than 2000 columns")

	var packed strings.Builder
	archive := zip.NewWriter(&packed)
	must(io.WriteString(must(archive.CreateRaw(&zip.FileHeader{Name: "xl/worksheets/sheet1.xml", CompressedSize64: 1, UncompressedSize64: 1 << 30})), "x"))
	wantNotes(t, problems(t, must(&packed, archive.Close()).String()), "unpacks to more than 256 MiB")
}
