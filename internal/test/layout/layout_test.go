// Package layout checks which packages import which, and that the module can be installed.
package layout

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/shop/shop"

// list gives, for each package of the module, a field of `go list` that holds import paths.
func list(t *testing.T, field string) map[string][]string {
	t.Helper()
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .`+field+` " "}}`, module+"/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	paths := map[string][]string{}
	for line := range strings.Lines(string(out)) {
		words := strings.Fields(line)
		paths[words[0]] = words[1:]
	}
	return paths
}

type entry struct {
	path  string
	level int
}

// readLevels gives a function that finds a package's entry in the documented table.
func readLevels(t *testing.T) func(pkg string) entry {
	t.Helper()
	doc, err := os.ReadFile("../../../docs/development.md")
	if err != nil {
		t.Fatal(err)
	}
	var entries []entry
	for _, row := range regexp.MustCompile("(?m)^\\| (\\d+) \\| `(\\S+)` \\|").FindAllStringSubmatch(string(doc), -1) {
		level, _ := strconv.Atoi(row[1])
		if !strings.HasPrefix(row[2], "/") {
			row[2] = "/internal/" + row[2]
		}
		entries = append(entries, entry{module + row[2], level})
	}
	return func(pkg string) entry {
		i := slices.IndexFunc(entries, func(e entry) bool { return strings.HasPrefix(pkg+"/", e.path+"/") })
		if i < 0 {
			t.Fatalf("%s has no level in docs/development.md", pkg)
		}
		return entries[i]
	}
}

func TestPackagesImportOnlyFromLowerLevels(t *testing.T) {
	entryOf := readLevels(t)
	for pkg, imports := range list(t, "Imports") {
		from := entryOf(pkg)
		for _, imported := range imports {
			if !strings.HasPrefix(imported, module+"/") {
				continue
			}
			if to := entryOf(imported); to != from && to.level >= from.level {
				t.Errorf("%s (level %d) imports %s (level %d)", pkg, from.level, imported, to.level)
			}
		}
	}
}

func TestPackagesStayApart(t *testing.T) {
	imports, dependencies := list(t, "Imports"), list(t, "Deps")
	for _, c := range []struct {
		graph        map[string][]string
		pkg, without string
	}{
		{dependencies, "order", "github.com/twilio/"},
		{dependencies, "auth", module + "/internal/outbox"},
		{imports, "admin", module + "/internal/dbgen"},
		{imports, "api", module + "/internal/dbgen"},
		{imports, "storefront", module + "/internal/dbgen"},
	} {
		paths, found := c.graph[module+"/internal/"+c.pkg]
		if !found || slices.ContainsFunc(paths, func(path string) bool { return strings.HasPrefix(path, c.without) }) {
			t.Errorf("%s must exist, and do without %s", c.pkg, c.without)
		}
	}
	for pkg, paths := range imports {
		if slices.Contains(paths, "encoding/json") {
			t.Errorf("%s imports encoding/json; the project's JSON package is go-json-experiment/json", pkg)
		}
	}
}
