package lab

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/shop/shop/internal/app"
	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/lab/interleave"
	"github.com/shop/shop/internal/lock"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/stock"
	"github.com/shop/shop/internal/store"
)

var retryBesideOriginal = encounter{call: func(w workload, _ int) call { return w.call(0) }, alike: true, repeats: true}

func TestTheShopIsSafeInEveryInterleaving(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		scenario  *Scenario
		encounter encounter
	}{
		"last unit":          {&oversell, oversell.encounter},
		"retry":              {&oversell, retryBesideOriginal},
		"pay against cancel": {&orderStatus, orderStatus.encounter},
		"cancel twice":       {&orderStatus, encounter{call: takeSteps(order.Cancel, order.Cancel), alike: true}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			withLab(t, func(l *Lab) {
				batched := smallPlan(c.scenario, func(c Contender) bool { return c.Batched }).Contenders
				for i, a := range batched {
					for j, b := range batched {
						pair := a.Name + "+" + b.Name
						if c.encounter.alike && j < i {
							continue
						}
						found, err := l.search(t.Context(), c.encounter, a, b)
						must(t, err)
						t.Logf("%s: %d interleavings, %d with a deadlock", pair, found.Schedules, found.Deadlocks)
						if found.Failed > 0 || found.Schedules < 2 {
							t.Errorf("%s: %d of %d fail: %s\n%s", pair, found.Failed, found.Schedules, found.Example.Fault, listed(found.Example.Steps))
						}
					}
				}
			})
		})
	}
}

func TestPruningLosesNoEndingOfThePipeline(t *testing.T) {
	t.Parallel()
	withLab(t, func(l *Lab) {
		cas := smallPlan(&oversell, named("cas-batched")).Contenders[0]
		endings := func(unpruned bool) []string {
			seen, e := map[string]bool{}, oversell.encounter
			e.unpruned, e.observe = unpruned, func(_ interleave.Result, o interleave.Outcome) {
				told := map[string]string{}
				for _, step := range o.Steps {
					if !step.Blocked() {
						told[step.Caller] += fmt.Sprint(step.Query, " ", step.Result, " ", step.Status, "; ")
					}
				}
				seen[fmt.Sprint(slices.Sorted(maps.Values(told)))] = true
			}
			found, err := l.search(t.Context(), e, cas, cas)
			must(t, err)
			t.Log(found.Schedules, "interleavings")
			return slices.Sorted(maps.Keys(seen))
		}
		if got, want := endings(false), endings(true); !slices.Equal(got, want) || len(want) < 2 {
			t.Errorf("pruned:\n%s\nunpruned:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
	})
}

func listed(steps []Step) (text string) {
	for _, step := range steps {
		text += fmt.Sprintln(step.Caller, step.Text, "→", step.Outcome())
	}
	return text
}

// keysFirst plants a bug in cas: it looks for the key's order before the products are read, and keeps that answer.
func keysFirst(name string, db *store.DB) app.Recipes {
	guard := lock.NewGuard(db, lock.AfterConflict)
	guard.Try = func(ctx context.Context, names []string, fn func(*store.Tx) error) error {
		return db.Try(ctx, func(tx *store.Tx) error {
			var orders int
			customer := strings.Replace(names[0], "product:lamp", "round", 1)
			if err := db.Conn().QueryRowContext(ctx, "SELECT COUNT(*) FROM orders WHERE customer = ?", customer).Scan(&orders); err != nil {
				return err
			}
			if orders == 0 {
				tx.NoTx = noKeysUsed{tx.NoTx}
			}
			return fn(tx)
		})
	}
	return app.Recipes{Place: []stock.Strategy{{Name: name, Guard: guard, Write: stock.CompareAndSet}}}
}

type noKeysUsed struct{ store.PlainReads }

func (noKeysUsed) OrdersByKey(context.Context, [][]byte) ([]dbgen.Order, error) { return nil, nil }

func TestTheSearchFindsKeysThatAreLookedUpBeforeTheProducts(t *testing.T) {
	t.Parallel()
	withLab(t, func(l *Lab) {
		planted := Contender{Strategy: &Strategy{Name: "keys-first", recipe: keysFirst}, Scenario: &oversell}
		found, err := l.search(t.Context(), retryBesideOriginal, planted, planted)
		must(t, err)
		steps := listed(found.Example.Steps)
		// The first interleaving has one call after the other, and must pass: the bug needs a race.
		if found.Failed != 1 || found.Schedules < 2 || !strings.Contains(steps, "201 pending") || !strings.Contains(steps, "409 out_of_stock") {
			t.Errorf("%d of %d fail:\n%s", found.Failed, found.Schedules, steps)
		}
	})
}
