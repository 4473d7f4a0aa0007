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
	scratch := source.scratch(prefix)
	// Not cancelled halfway, which would leave a database that nobody knows of.
	if err := scratch.exec(context.WithoutCancel(ctx), "CREATE DATABASE "); err != nil {
		return nil, fmt.Errorf("create database %s: %w", scratch.Name, err)
	}
	return scratch, nil
}

// CheckScratch fails unless the user of dsn may drop the databases that
// NewScratch would make with prefix. A user who may only create them would leave them behind.
func CheckScratch(ctx context.Context, dsn, prefix string) error {
	source, err := parseDSN(dsn)
	if err != nil {
		return err
	}
	err = source.scratch(prefix).exec(ctx, "DROP DATABASE IF EXISTS ")
	if source.knownVitess() {
		return errors.New("the lab does not run on Vitess, which hides MySQL's sessions and locks; run it without --dsn, or on MySQL itself")
	}
	if err != nil {
		return source.explain(err)
	}
	return nil
}

func (s source) scratch(prefix string) *Scratch {
	name := prefix + strings.ToLower(rand.Text()[:12])
	return &Scratch{Name: name, DSN: s.withDatabase(name).dsn(), server: s.withDatabase("")}
}

// Pool gives connections that run whole scripts and wait as long as they take. Close it before Drop.
func (s *Scratch) Pool() *sql.DB {
	return sql.OpenDB(s.server.withDatabase(s.Name).connector(longTimeouts))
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
