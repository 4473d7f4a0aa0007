package labpage

import (
	"testing"

	"github.com/shop/shop/internal/lab"
	"github.com/shop/shop/internal/lab/labdb"
	"github.com/shop/shop/internal/test/testdb"
)

func TestOnlyTheLatestRacesAreKeptAndEmptyOnesPushNoneOut(t *testing.T) {
	t.Parallel()
	a := archive{labdb.New(testdb.New(t).Conn()), 2}
	for _, id := range []string{"a", "b", "c", "empty-1", "empty-2"} {
		r := race{id: id, plan: defaultPlan(lab.Scenarios[0]), ending: stopped}
		if len(id) == 1 {
			r.results = []lab.Result{{Strategy: "cas"}}
		}
		if err := a.save(t.Context(), r); err != nil {
			t.Fatal(err)
		}
	}
	for id, want := range map[string]bool{"a": false, "b": true, "c": true, "empty-1": false, "empty-2": true} {
		if _, err := a.load(t.Context(), id); (err == nil) != want {
			t.Errorf("%s: %v", id, err)
		}
	}
}

func TestAnOversoldUnitIsDrawnOnce(t *testing.T) {
	// Of two products with 5 units each, one sold 8 and the other 1.
	result := lab.Result{Count: lab.Count{Stock: 10, Sold: 9, Oversold: 3}}
	one := row{Contender: lab.Scenarios[0].Contenders()[0]}
	if one.draw(&result, scale{units: 100}); one.Sold != 0.06 || one.Oversold != 0.03 {
		t.Errorf("%v within the stock and %v beyond it", one.Sold, one.Oversold)
	}
}
