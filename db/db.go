// Package db holds the schema and every query. sqlc turns both into package dbgen.
package db

import "embed"

// Migrations are applied in order at start, by package schema.
// docs/development.md says how to write one.
//
//go:embed migrations/*.sql
var Migrations embed.FS

// ProgressTable creates the table in which migrations record how far they have come.
//
//go:embed shop_migration.sql
var ProgressTable string
