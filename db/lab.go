package db

import "embed"

// LabSchema turns a migrated scratch database into the lab's. It is never run on a shop.
//
//go:embed lab/schema.sql
var LabSchema string

// LabRecipes has the recipes that ship with `shop check`, under lab/recipes.
//
//go:embed lab/recipes
var LabRecipes embed.FS
