package store_test

import (
	"fmt"
	"strings"
	"testing"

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
