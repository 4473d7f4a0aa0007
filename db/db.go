// Package db holds the schema and every query. sqlc turns both into package dbgen.
package db

import "embed"

// Migrations are applied in order at start. Each must be safe to run twice,
// because MySQL cannot roll back a file that a crash interrupted.
//
//go:embed migrations/*.sql
var Migrations embed.FS
