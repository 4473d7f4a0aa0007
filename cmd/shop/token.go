package main

import (
	"cmp"
	"context"
	"fmt"
	"text/tabwriter"
	"time"

	"github.com/shop/shop/internal/auth"
	"github.com/shop/shop/internal/store"
)

type tokenCommand struct {
	Create tokenCreateCommand `cmd:"" help:"Make a token and print it, this once."`
	List   tokenListCommand   `cmd:"" help:"List tokens by name."`
	Revoke tokenRevokeCommand `cmd:"" help:"End a token, on every node within a second."`
}

type tokenCreateCommand struct {
	ShopOrDemo `embed:""`
	Name       string     `arg:"" help:"Who will use it. Histories show this name."`
	Scope      auth.Scope `default:"orders" enum:"orders,admin" help:"orders may read products and handle orders and SMS; admin may also change products."`
}

func (t *tokenCreateCommand) Run(ctx context.Context, out console) error {
	if err := t.database().checkFolder(); err != nil {
		return err
	}
	return t.database().migrated(ctx, func(db *store.DB) error {
		secret, err := auth.NewTokens(db, "").Create(ctx, t.Name, t.Scope, "shop token create")
		if err == nil {
			_, err = fmt.Fprintln(out.Out, secret)
		}
		return err
	})
}

type tokenListCommand struct {
	ShopOrDemo `embed:""`
}

func (t *tokenListCommand) Run(ctx context.Context, out console) error {
	return t.database().existing(ctx, func(db *store.DB) error {
		tokens, err := auth.NewTokens(db, "").List(ctx)
		if err != nil {
			return err
		}
		table := tabwriter.NewWriter(out.Out, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "NAME\tSCOPE\tCREATED\tREVOKED\tMADE BY")
		for _, token := range tokens {
			revoked := "-"
			if !token.RevokedAt.IsZero() {
				revoked = token.RevokedAt.Format(time.RFC3339)
			}
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", token.Name, token.Scope, token.CreatedAt.Format(time.RFC3339), revoked, cmp.Or(token.CreatedBy, "-"))
		}
		return table.Flush()
	})
}

type tokenRevokeCommand struct {
	ShopOrDemo `embed:""`
	Name       string `arg:"" help:"The token's name."`
}

func (t *tokenRevokeCommand) Run(ctx context.Context) error {
	return t.database().existing(ctx, func(db *store.DB) error { return auth.NewTokens(db, "").Revoke(ctx, t.Name) })
}
