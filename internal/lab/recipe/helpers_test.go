package recipe

import (
	"testing"

	"github.com/shop/shop/internal/test/testdb"
)

func TestMain(m *testing.M) { testdb.Main(m) }

func mustCheck(t testing.TB, r Recipe, options Options) Report {
	t.Helper()
	report, err := r.Check(t.Context(), testdb.ServerDSN(t), options)
	if err != nil {
		t.Fatalf("%s at %s: %v", r.Name, options.Level, err)
	}
	return report
}

func mustParse(t testing.TB, text string) Recipe {
	t.Helper()
	r, err := Parse(t.Name(), text)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func shipped(name string) Recipe {
	known, _ := Find(name)
	return known.Recipe
}
