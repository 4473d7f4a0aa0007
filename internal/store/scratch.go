package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"strings"
)

// A Scratch is an empty database, beside the shop's own, that is meant to be dropped.
type Scratch struct {
	Name   string
	DSN    string
	server source
}

// NewScratch creates a database, named prefix plus a random ending, on the
// server of dsn. The database that dsn itself names is never opened.
func NewScratch(ctx context.Context, dsn, prefix string) (*Scratch, error) {
	source, err := parseDSN(dsn)
	if err != nil {
		return nil, err
	}
	name := prefix + strings.ToLower(rand.Text()[:12])
	scratch := &Scratch{Name: name, DSN: source.withDatabase(name).dsn(), server: source.withDatabase("")}
	// Not cancelled halfway, which would leave a database that nobody knows of.
	if err := scratch.exec(context.WithoutCancel(ctx), "CREATE DATABASE "); err != nil {
		return nil, fmt.Errorf("create database %s: %w", name, err)
	}
	return scratch, nil
}

// Drop drops the database, even if ctx has ended.
func (s *Scratch) Drop(ctx context.Context) error {
	if err := s.exec(context.WithoutCancel(ctx), "DROP DATABASE IF EXISTS "); err != nil {
		return fmt.Errorf("drop database %s: %w", s.Name, err)
	}
	return nil
}

func (s *Scratch) exec(ctx context.Context, verb string) error {
	pool := sql.OpenDB(s.server.connector(longTimeouts))
	_, err := pool.ExecContext(ctx, verb+"`"+s.Name+"`")
	return errors.Join(err, pool.Close())
}
