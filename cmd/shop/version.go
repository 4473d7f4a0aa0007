package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/shop/shop/internal/schema"
)

// version is set by `make dist`. Other builds go by what the toolchain recorded.
var version string

type versionCommand struct{}

func (versionCommand) Run(out console) error {
	var recorded string
	if build, ok := debug.ReadBuildInfo(); ok {
		recorded = build.Main.Version
	}
	_, err := fmt.Fprintf(out.Out, "shop %s (schema %d, %s)\n", cmp.Or(version, recorded), schema.Version(), runtime.Version())
	return err
}
