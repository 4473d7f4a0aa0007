package certs

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"

	"golang.org/x/crypto/acme/autocert"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/store"
)

var errCache = errors.New("the stored certificates cannot be read")

// cache is an autocert.Cache in the database.
type cache struct {
	db        *store.DB
	authority string
}

func (c cache) Get(ctx context.Context, name string) ([]byte, error) {
	content, err := c.db.CertificateGet(ctx, dbgen.CertificateGetParams{Authority: c.authority, Name: name})
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return nil, autocert.ErrCacheMiss
	case err != nil: // autocert shows the error to whoever asked for a challenge, so the cause goes to the log alone
		slog.WarnContext(ctx, errCache.Error(), "error", err)
		return nil, errCache
	}
	return content, nil
}

func (c cache) Put(ctx context.Context, name string, content []byte) error {
	err := c.db.CertificatePut(ctx, dbgen.CertificatePutParams{Authority: c.authority, Name: name, Content: content})
	if err != nil { // autocert drops most of these errors
		slog.Error("a certificate or its challenge was not stored", "name", name, "error", err)
	}
	return err
}

func (c cache) Delete(ctx context.Context, name string) error {
	return c.db.CertificateDelete(ctx, dbgen.CertificateDeleteParams{Authority: c.authority, Name: name})
}
