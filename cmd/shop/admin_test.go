package main

import (
	"strings"
	"testing"

	"github.com/shop/shop/internal/auth"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

func TestAdminPrintsALinkThatSignsIn(t *testing.T) {
	t.Parallel()
	dsn := testdb.DSN(t)
	printed := shoptest.Run(t, "admin", "--dsn", dsn, "--url", "https://shop.example/")
	secret, ok := strings.CutPrefix(strings.TrimSpace(printed.Stdout), "https://shop.example/admin/sign-in#")
	if !ok {
		t.Fatalf("got %+v", printed)
	}
	signIn := auth.SignInRequest{Secret: secret, Key: secret, Name: "Owner", Zone: "UTC"}
	if _, err := (auth.Merchants{DB: testdb.Open(t, dsn)}).SignIn(t.Context(), signIn); err != nil {
		t.Error(err)
	}
	if refused := shoptest.Run(t, "admin", "--dsn", dsn, "--url", "shop.example"); refused.Code != 1 || !strings.Contains(refused.Stderr, "--url") {
		t.Errorf("an address without a scheme gives %+v", refused)
	}
}
