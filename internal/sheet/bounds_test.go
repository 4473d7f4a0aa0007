package sheet_test

import (
	"archive/zip"
	"io"
	"strings"
	"testing"
)

// rawWorkbook has the given shared texts, and the given rows below a header.
func rawWorkbook(texts, rows string) string {
	plain := asWorkbook([][]string{{"sku"}}, nil)
	parts := map[string]string{
		"xl/sharedStrings.xml":     `<sst xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">` + texts + "</sst>",
		"xl/worksheets/sheet1.xml": `<worksheet><sheetData><row r="1"><c t="str"><v>sku</v></c><c t="str"><v>name</v></c></row>` + rows + "</sheetData></worksheet>",
	}
	var packed strings.Builder
	out := zip.NewWriter(&packed)
	for _, part := range must(zip.NewReader(strings.NewReader(plain), int64(len(plain)))).File {
		if content, ok := parts[part.Name]; ok {
			must(io.WriteString(must(out.Create(part.Name)), content))
		} else {
			must(0, out.Copy(part))
		}
	}
	return must(&packed, out.Close()).String()
}

func TestSmallFilesThatStandForMuchAreRefused(t *testing.T) {
	t.Parallel()
	const sharedCell = `<c t="s"><v>0</v></c>`
	longText := "<si><t>" + strings.Repeat("x", 500_000) + "</t></si>"
	for name, c := range map[string]struct{ file, want string }{
		"a text in many rows":   {rawWorkbook(longText, strings.Repeat(`<row><c r="C2" t="s"><v>0</v></c></row>`, 300)), "too much text"},
		"a text in many cells":  {rawWorkbook(longText, "<row>"+strings.Repeat(sharedCell, 300)+"</row>"), "cells in a row"},
		"many texts":            {rawWorkbook(strings.Repeat("<si/>", 2_000_001), ""), "too many different texts"},
		"deep XML":              {rawWorkbook("", strings.Repeat("<row>", 200)), "too many"},
		"a huge cell":           {rawWorkbook("<si><t>"+strings.Repeat("x", 2<<20)+"</t></si>", ""), "a cell of more than 1 MiB"},
		"a far column":          {rawWorkbook("", `<row r="2"><c r="XFD2"><v>1</v></c></row>`), "more than 2000 columns"},
		"a row of commas":       {"sku,name\n\n" + strings.Repeat(",", 2<<20), "row 3 is longer than 1 MiB"},
		"an open quote":         {"sku,name\nA,\"" + strings.Repeat("x\n", 1<<20), "row 2 is longer than 1 MiB"},
		"endless empty rows":    {"sku,name\n" + strings.Repeat("\n", 1<<20) + ",\n", "goes on past row"},
		"a text in many offers": {"Handle,Title,Variant SKU\nh," + strings.Repeat("x", 500_000) + ",A\n" + strings.Repeat("h,,B\n", 1100), "too much text"},
	} {
		if got := problems(t, c.file); len(got) != 1 || !strings.Contains(got[0].Text, c.want) {
			t.Errorf("%s: got %.200v, want %q", name, got, c.want)
		}
	}
}
