package lab

import (
	"testing"

	"github.com/shop/shop/internal/test/testdb"
)

func TestMain(m *testing.M) { testdb.Main(m) }

func withLab(t *testing.T, fn func(*Lab)) {
	t.Helper()
	must(t, With(t.Context(), testdb.ServerDSN(t), func(l *Lab) error {
		fn(l)
		return nil
	}))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// watch is a Watcher that hears only of progress.
type watch func(Progress)

func (w watch) Progress(p Progress) { w(p) }
func (watch) Finished(Result)       {}

func smallPlan(s *Scenario, keep func(Contender) bool) Plan {
	plan := Plan{Scenario: s, Settings: Settings{Stock: 10, Buyers: 24, Concurrency: []int{8}, Nodes: 2, SKUs: 1, Quantity: 1, Seed: 1}}
	for _, c := range s.Contenders() {
		if keep(c) {
			plan.Contenders = append(plan.Contenders, c)
		}
	}
	return plan
}

func named(id string) func(Contender) bool { return func(c Contender) bool { return c.ID() == id } }

// race runs a plan, checks that every call was answered, and gives the results.
func race(t *testing.T, l *Lab, plan Plan) []Result {
	t.Helper()
	results, err := l.Race(t.Context(), plan, watch(func(Progress) {}))
	if err != nil || len(results) != plan.Rounds() || len(results) == 0 {
		t.Fatalf("%d results of %d: %v", len(results), plan.Rounds(), err)
	}
	for _, r := range results {
		if r.Calls != int64(plan.Buyers) || r.Failed != 0 || r.Mismatched != 0 || r.PerSecond <= 0 || r.P50 <= 0 || r.P99 < r.P50 {
			t.Errorf("%s: %+v", r.Contender.ID(), r)
		}
	}
	return results
}

func databaseExists(t *testing.T, name string) bool {
	t.Helper()
	return testdb.Value[int](t, testdb.New(t), "SELECT COUNT(*) FROM information_schema.schemata WHERE schema_name = ?", name) > 0
}
