package db

import _ "embed"

// LabSchema turns a migrated scratch database into the lab's. It is never run on a shop.
//
//go:embed lab/schema.sql
var LabSchema string
