package sheet

import (
	"archive/zip"
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/stock"
)

// checkRefusal wants an error to be the file's problems, each in words that can be shown.
func checkRefusal(t *testing.T, err error) {
	t.Helper()
	problems, _ := errors.AsType[Problems](err)
	if len(problems) == 0 {
		t.Fatalf("%v names no problem of the file", err)
	}
	for _, p := range problems {
		if p.Row < 0 || p.Text == "" || !utf8.ValidString(p.String()) {
			t.Fatalf("the problem %q in row %d cannot be shown", p, p.Row)
		}
	}
}

// products gives nil for a file that is refused, and checks that the shop would take those of any other.
func products(t *testing.T, file []byte) []*entry {
	t.Helper()
	plan, err := Read(bytes.NewReader(file), "USD")
	if err != nil {
		checkRefusal(t, err)
		return nil
	}
	taken := map[string]bool{}
	for i, sku := range assignSKUs(plan.entries, nil) {
		e := plan.entries[i]
		if err := errors.Join(stock.CheckSKU("sku", sku), e.check()); err != nil || taken[sku] {
			t.Fatalf("row %d gets the SKU %q (taken: %t): %v", e.row, sku, taken[sku], err)
		}
		taken[sku] = true
		for _, q := range e.quantities {
			if q.units > stock.MaxStock {
				t.Fatalf("row %d has %d units", e.row, q.units)
			}
		}
	}
	return plan.entries
}

// onWindows gives a text file as Windows would save it, or nil if it is no plain text.
func onWindows(text string) []byte {
	if !utf8.ValidString(text) || strings.ContainsAny(text, "\r\uFEFF\uFFFD") || strings.HasPrefix(text, string(zipMagic)) {
		return nil
	}
	return []byte("\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n"))
}

func FuzzProductFile(f *testing.F) {
	paths, _ := filepath.Glob("testdata/*.csv")
	for _, path := range paths {
		file, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(strings.TrimPrefix(string(file), "\uFEFF"))
	}
	f.Add("Stock list\n\nSKU;Qty;Price;Expected on\nA;1 200;8,50;2030/3/4\nTotal;1200;;\n")
	f.Add("sku\ton_hand@main\ton_hand@attic\tincoming\nA\t1.2E+01\t-3\t4\n")
	f.Add("Handle,Title,Option1 Value,SKU,Location,On hand (current),On hand (new)\ntee,Tee,S,A,Attic,3,4\n")
	f.Fuzz(func(t *testing.T, text string) {
		got := products(t, []byte(text))
		if saved := onWindows(text); saved != nil && !reflect.DeepEqual(products(t, saved), got) {
			t.Fatal("Windows' line ends give other products")
		}
	})
}

func workbookOf(rows, texts, numberFormat string) []byte {
	const spreadsheetML = `xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"`
	const relationships = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for _, part := range [][2]string{
		{"_rels/.rels", `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"><Relationship Id="r" Type="` + relationships + `/officeDocument" Target="xl/workbook.xml"/></Relationships>`},
		{"xl/_rels/workbook.xml.rels", `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"><Relationship Id="r" Type="` + relationships + `/worksheet" Target="worksheets/sheet1.xml"/></Relationships>`},
		{"xl/workbook.xml", `<workbook ` + spreadsheetML + ` xmlns:r="` + relationships + `"><sheets><sheet name="A" sheetId="1" r:id="r"/></sheets></workbook>`},
		{"xl/styles.xml", `<styleSheet ` + spreadsheetML + `><numFmts><numFmt numFmtId="164" formatCode="` + numberFormat + `"/></numFmts>` +
			`<cellXfs><xf/><xf numFmtId="164"/><xf numFmtId="14"/></cellXfs></styleSheet>`},
		{"xl/sharedStrings.xml", `<sst ` + spreadsheetML + `>` + texts + `</sst>`},
		{"xl/worksheets/sheet1.xml", `<worksheet ` + spreadsheetML + `><sheetData>` + rows + `</sheetData></worksheet>`},
	} {
		content, _ := archive.CreateHeader(&zip.FileHeader{Name: part[0]}) // memory does not fail
		_, _ = io.WriteString(content, part[1])
	}
	_ = archive.Close()
	return file.Bytes()
}

// FuzzWorkbook varies the XML, since a changed archive would only fail its checksum.
func FuzzWorkbook(f *testing.F) {
	const texts = `<si><t>sku</t></si><si><r><t>pri</t></r><r><t>ce</t></r></si>`
	const sound = `<row r="1"><c r="A1" t="s"><v>0</v></c><c r="B1" t="s"><v>1</v></c><c t="inlineStr"><is><t>expected_on</t></is></c></row>` +
		`<row r="3"><c r="A3" s="1"><v>7</v></c><c r="B3"><v>19.989999999999998</v></c><c r="C3" s="2"><v>47556</v></c></row>`
	if plan, err := Read(bytes.NewReader(workbookOf(sound, texts, "0000")), "USD"); err != nil || plan.entries[0].sku != "0007" || plan.entries[0].Price != 1999 {
		f.Fatalf("the first seed gives %+v, %v", plan, err)
	}
	f.Add(sound, texts, "0000")
	const header = `<row><c t="s"><v>0</v></c><c t="s"><v>1</v></c></row>`
	for _, cell := range []string{
		`<c t="s"><v>-1</v></c>`, `<c t="s"><v>2</v></c>`, `<c r="XFD2"><v>1</v></c>`, `<c r="A0" s="-1"><v>1</v></c>`, `<c s="9" t="b"><v>1</v></c>`,
		`<c s="1"><v>1e308</v></c>`, `<c s="1"><v>-0.25</v></c>`, `<c s="1" t="d"><v>2030-03-14T00:00:00Z</v></c>`, `<c t="inlineStr"><is><t>_xD800_</t></is></c>`,
	} {
		for _, format := range []string{`#,##0.00;[Red](0%)`, `[$-804]yyyy mmm d hh:mm:ss.00 AM/PM`, `# ??/??`, `0.0E+00;@`} {
			f.Add(header+`<row r="2">`+cell+`<c><v>1</v></c></row>`, texts, format)
		}
	}
	f.Fuzz(func(t *testing.T, rows, texts, numberFormat string) {
		products(t, workbookOf(rows, texts, numberFormat))
	})
}

func FuzzExportedText(f *testing.F) {
	f.Add("007", "=1+1", " two\nlines; \"@\" ")
	f.Add("1E+10", "'90s Tee", "#N/A")
	f.Fuzz(func(t *testing.T, sku, name, description string) {
		p := catalog.Product{SKU: sku, Details: catalog.Details{Name: name, Description: description}}
		if p.Check() != nil {
			return
		}
		cells := []string{escapeCell(sku), escapeCell(name), escapeCell(description), "1"}
		for _, cell := range append(strings.FieldsFunc(escapeThroughout(description), func(r rune) bool { return strings.ContainsRune(";\t\r\n", r) }), cells...) {
			if strings.IndexAny(cell, formulaStarts) == 0 {
				t.Fatalf("a spreadsheet would run %q", cell)
			}
		}
		var file bytes.Buffer
		_ = csv.NewWriter(&file).WriteAll([][]string{{"sku", "name", "description", "price"}, cells}) // memory does not fail
		got := products(t, file.Bytes())
		if len(got) != 1 || got[0].sku != sku || got[0].Name != name || got[0].Description != unixLines(description) {
			_, err := Read(bytes.NewReader(file.Bytes()), "USD")
			t.Fatalf("%q is not read back as it was: %v", &file, err)
		}
	})
}

func FuzzTrackingFile(f *testing.F) {
	f.Add("Order number,Tracking number,Carrier,Voided\n7K3QX-9FM2A,=\"0042\",DHL,no\n")
	f.Add("Labels\nreference;order id;tracking;status\nA;B;'9400100000000000000000;void\nC;;9,4E+21;\n")
	f.Fuzz(func(t *testing.T, text string) {
		labels, err := ReadTracking(strings.NewReader(text))
		if err != nil {
			checkRefusal(t, err)
		}
		for i, l := range labels {
			err := errors.Join(fault.CheckLine("carrier", l.Carrier, order.MaxText), fault.CheckLine("tracking", l.Tracking, order.MaxText))
			if err != nil || l.Row < 2 || i > 0 && l.Row <= labels[i-1].Row {
				t.Fatalf("label %d is %+v: %v", i, l, err)
			}
		}
		if saved := onWindows(text); saved != nil {
			if again, _ := ReadTracking(bytes.NewReader(saved)); !reflect.DeepEqual(again, labels) {
				t.Fatalf("Windows' line ends give %+v, not %+v", again, labels)
			}
		}
	})
}

func FuzzTime(f *testing.F) {
	for _, text := range []string{"2030-03-14 09:00 UTC", "2030/03/14t10:00:00.5 GMT+01", "2030-3-4", "9999-12-31 23:00 -01:00", "0001-01-01T00:00Z", "01/02/2030"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if p, err := ParsePeriod(text, ""); err != nil && fault.CodeOf(err) != fault.InvalidRequest || err == nil && p.From.IsZero() != (strings.TrimSpace(text) == "") {
			t.Fatalf("%q begins the period %v, %v", text, p, err)
		}
		var read, back Time
		if read.UnmarshalText([]byte(text)) != nil {
			return
		}
		moment := time.Time(read)
		if err := back.UnmarshalText([]byte(moment.Format(time.RFC3339Nano))); err != nil || !moment.Equal(time.Time(back)) || moment.IsZero() {
			t.Fatalf("%q gives %v, which comes back as %v, %v", text, moment, time.Time(back), err)
		}
	})
}

func FuzzQuantity(f *testing.F) {
	for _, cell := range []string{"12", "−3", "+4", "+-5", "1,200", "1.2E+01", "'7", "3.0"} {
		f.Add(cell)
	}
	f.Fuzz(func(t *testing.T, cell string) {
		r := &row{table: &table{header: []string{"stock"}, columns: map[column]int{colQuantity: 0}, commaGroups: true}, cells: []string{cell}}
		n, ok := r.whole(colQuantity)
		if blank := r.value(colQuantity) == ""; !ok && !blank && len(r.problems) != 1 || ok && len(r.problems) > 0 {
			t.Fatalf("%q gives %d, %t and the problems %v", cell, n, ok, r.problems)
		}
		if mantissa, _, _ := strings.Cut(strings.ToUpper(cell), "E"); n != 0 && strings.ContainsAny(mantissa, "-−") != (n < 0) {
			t.Fatalf("%q gives %d", cell, n)
		}
	})
}
