package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shop/shop/internal/test/testdb"
)

func TestImportAndExportCommands(t *testing.T) {
	t.Parallel()
	dsn, path := testdb.DSN(t), filepath.Join(t.TempDir(), "products.csv")
	const mug, five = "sku,name,price,stock\nMUG,Mug,8,1\n", "sku,stock\nMUG,5\n"
	for _, step := range []struct {
		file, args string
		code       int
		want       string
	}{
		{mug, "import --dry-run", 0, `row 2, SKU "MUG": new: Mug, $8.00, 1 in stock`},
		{mug + "CUP,Cup,free,1\n", "import", 1, "row 3: price: \"free\" is not a number\nNothing was imported."},
		{mug, "import --hide-new", 0, "1 new"},
		{five, "import", 0, "give --stock add or --stock count"},
		{five, "import --stock add", 0, "gain 5 units"},
		{five, "import --stock set", 2, "add"},
		{five + "CUP,1\n", "import --stock count", 1, `row 3, SKU "CUP": no product has this SKU`},
		{"Code,Left\nMUG,5\n", "import", 1, "give --column FIELD=HEADER"},
		{"Code,\"Left,new\"\nMUG,5\n", "import --stock count --column sku=Code --column stock=Left,new --conflicts shop", 0, "1 unchanged"},
		{five, "import --column colour=stock", 2, "FIELD=HEADER"},
		{five, "import --stock add --location attic", 1, "one of the shop's locations (main)"},
		{five, "import --stock count --as-of 2020-01-01T00:00Z", 1, "at most 7 days ago"},
		{five, "import --stock count --as-of yesterday", 2, "a time zone"},
		{"", "export products", 0, "\nMUG,Mug,,,0,8.00,USD,5,0,5,5,true,"},
		{"", "export movements", 0, ",count,-1,0,5,,import,command line,-1,0\n"},
		{"", "export orders", 0, "order_id,"},
		{"", "audit", 0, "agree"},
	} {
		args := append(strings.Fields(step.args), "--dsn", dsn)
		if step.file != "" {
			if err := os.WriteFile(path, []byte(step.file), 0o600); err != nil {
				t.Fatal(err)
			}
			args = append(args, path)
		}
		var out strings.Builder
		if code := run(t.Context(), args, console{&out, &out}); code != step.code || !strings.Contains(out.String(), step.want) {
			t.Fatalf("shop %s: exit %d, want %d and %q in:\n%s", step.args, code, step.code, step.want, &out)
		}
	}
}
