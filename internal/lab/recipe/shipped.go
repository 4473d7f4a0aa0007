package recipe

import (
	"io/fs"
	"strings"
	"sync"

	"github.com/shop/shop/db"
)

// A Known recipe is one that ships with the shop.
type Known struct {
	Recipe
	Verdicts []Verdict // at each of Levels; a test keeps them true
}

// Shipped lists them in the order of db/lab/recipes/verdicts.txt.
var Shipped = sync.OnceValue(func() (all []Known) {
	for line := range strings.Lines(mustRead("verdicts.txt")) {
		words := strings.Fields(line)
		if len(words) == 0 || words[0] == "#" {
			continue
		}
		parsed, err := Parse(words[0], mustRead(words[0]+".sql"))
		if err != nil {
			panic(err) // the files are in the binary
		}
		known := Known{Recipe: parsed}
		for _, verdict := range words[1:] {
			known.Verdicts = append(known.Verdicts, Verdict(verdict))
		}
		all = append(all, known)
	}
	return all
})

// Find finds a shipped recipe.
func Find(name string) (Known, bool) {
	for _, known := range Shipped() {
		if known.Name == name {
			return known, true
		}
	}
	return Known{}, false
}

func mustRead(name string) string {
	text, err := fs.ReadFile(db.LabRecipes, "lab/recipes/"+name)
	if err != nil {
		panic(err)
	}
	return string(text)
}
