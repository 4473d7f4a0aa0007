package auth_test

import (
	"context"
	"testing"
	"time"

	"github.com/shop/shop/internal/auth"
	"github.com/shop/shop/internal/test/testdb"
)

func TestMain(m *testing.M) { testdb.Main(m) }

func TestTokensAreCheckedWhileOtherWorkHasEveryConnection(t *testing.T) {
	db := testdb.New(t)
	tokens := auth.NewTokens(db, "")
	secret, err := tokens.Create(t.Context(), "till", auth.Orders, "test")
	if err != nil {
		t.Fatal(err)
	}
	// The deadline ends these transactions, and so a check that waits for them.
	busy, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	for range db.PoolStats()["main"].MaxOpenConnections {
		tx, err := db.Begin(busy)
		if err != nil {
			t.Fatal(err)
		}
		defer tx.Rollback()
	}
	if token, err := tokens.Verify(t.Context(), secret); err != nil || token.Name != "till" || busy.Err() != nil {
		t.Errorf("got %v, %v; the other work had ended: %t", token, err, busy.Err() != nil)
	}
}
