package store_test

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/shop/shop/db"
	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/test/testdb"
)

func TestWriteRowsSplitsWhatOnePacketCannotHold(t *testing.T) {
	db := testdb.New(t)
	text := strings.Repeat(`'\?),(é`, 8000)
	rows := make([]dbgen.ProductPageSaveParams, 300) // 19 MB, past MariaDB's largest packet
	for i := range rows {
		rows[i] = dbgen.ProductPageSaveParams{SKU: fmt.Sprint(i), Description: text}
	}
	affected, err := store.WriteRows(t.Context(), db.Conn(), (*dbgen.Queries).ProductPageSave, rows)
	if intact := testdb.Value[int](t, db, "SELECT COUNT(*) FROM product_page WHERE description = ?", text); err != nil || affected != 300 || intact != 300 {
		t.Errorf("%d rows affected and %d intact: %v", affected, intact, err)
	}
}

func TestMigrationsAreNumberedWithoutGaps(t *testing.T) {
	files, err := fs.Glob(db.Migrations, "migrations/*")
	if err != nil || len(files) != store.SchemaVersion() {
		t.Fatalf("found %q, %v", files, err)
	}
	for i, file := range files {
		if !strings.HasPrefix(file, fmt.Sprintf("migrations/%04d_", i+1)) {
			t.Errorf("%s is migration number %d", file, i+1)
		}
	}
}
