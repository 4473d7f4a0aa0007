// Package web holds the pages' templates and assets, which the binary carries.
package web

import "embed"

// Files has static/, served as it is, and templates/, with a folder for each set of pages.
//
//go:embed static all:templates
var Files embed.FS
