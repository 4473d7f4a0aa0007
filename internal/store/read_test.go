package store_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/test/testdb"
)

func TestAbandonedReadsStayWithinTheirPool(t *testing.T) {
	const slow = "SELECT SLEEP(1)"
	for name, read := range map[string]func(context.Context, *store.DB) error{
		"one row": func(ctx context.Context, db *store.DB) error {
			return db.Conn().QueryRowContext(ctx, slow).Scan(new(int))
		},
		"rows": func(ctx context.Context, db *store.DB) error {
			rows, err := db.Conn().QueryContext(ctx, slow)
			if err != nil {
				return err
			}
			defer rows.Close()
			return rows.Err()
		},
		"in a transaction": func(ctx context.Context, db *store.DB) error {
			return db.Try(ctx, func(tx *store.Tx) error { return tx.Conn().QueryRowContext(ctx, slow).Scan(new(int)) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := testdb.Open(t, testdb.Blank(t))
			small := db.Fork("small", 1)
			for range 3 {
				ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
				err := read(ctx, small)
				if cancel(); !errors.Is(err, context.DeadlineExceeded) {
					t.Fatalf("got %v", err)
				}
				if n := testdb.Value[int](t, db, "SELECT COUNT(*) FROM information_schema.processlist WHERE db = DATABASE() AND info LIKE 'SELECT SLEEP%'"); n > 1 {
					t.Fatalf("a pool of 1 has %d reads running", n)
				}
			}
			testdb.Value[int](t, small, "SELECT 1") // the connection comes back
		})
	}
}

func TestTheServerEndsALongRead(t *testing.T) {
	t.Parallel()
	db := testdb.Open(t, testdb.Blank(t))
	endless := "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100) SELECT COUNT(*) FROM n WHERE SLEEP(0.1 + i * 0) = 0"
	var count int
	err := db.Conn().QueryRowContext(t.Context(), endless).Scan(&count)
	if err == nil || store.Refusal(err).Code != fault.Busy {
		t.Errorf("counted %d, with %v", count, err)
	}
}
