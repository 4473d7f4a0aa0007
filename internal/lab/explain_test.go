package lab

import (
	"flag"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shop/shop/internal/store"
)

var rounds = flag.Int("rounds", 2, "how many times to run each attack")

// stories are what each timeline must show, in this order, among its other steps.
// A line is the caller, the query or the reply, and the result.
var stories = map[string][]string{
	"oversell/cas":            {"A ProductLevels stock = 1", "B ProductLevels stock = 1", "A 201", "B ProductCompareAndSet no row changed", "B 409 out_of_stock"},
	"oversell/for-update":     {"A ProductLevelsForUpdate stock = 1", "B ProductLevelsForUpdate the row is locked, waits for A", "A COMMIT", "B ProductLevelsForUpdate stock = 0", "B 409"},
	"oversell/unique-index":   {"A GuardInsert 1 row", "B GuardInsert duplicate key, waits for A", "A COMMIT", "A GuardDelete", "B ProductLevels stock = 0", "B 409"},
	"oversell/atomic":         {"A ProductLevels stock = 1", "B ProductLevels stock = 1", "A 201", "B ProductTakeIfEnough no row changed", "B 409"},
	"oversell/none":           {"A ProductLevels stock = 1", "B ProductLevels stock = 1", "A 201", "✗ B ProductOverwrite 1 row", "B 201"},
	"oversell/mutex":          {"A ProductLevels stock = 1", "✗ B ProductLevels stock = 1", "A 201", "B 201"},
	"oversell/cas-unchecked":  {"A 201", "B ProductLevels version", "✗ B ProductTakeIfVersion 1 row", "B ProductLevels stock = -1", "B 201"},
	"oversell/version-bump":   {"A VersionBump 1 row", "B VersionGet version = 1", "✗ B VersionBump 1 row", "A COMMIT", "B 201"},
	"oversell/missing-row":    {"A RowLock no row", "B RowLock no row", "A RowInsert 1 row", "✗ B RowInsert 1 row", "A 201", "B 201"},
	"oversell/lease-unfenced": {"A ProductLevels stock = 1", "B LockInsertExpiring duplicate key, waits for A", "B LockDeleteExpired 1 row", "B 201", "✗ A ProductOverwrite 1 row", "A 201"},
	"oversell/unlock-any":     {"A LockInsert 1 row", "B LockInsert duplicate key", "✗ B LockDeleteAny 1 row", "B 503 busy", "C LockInsert 1 row", "A 201", "C 201"},
	"oversell/release-early":  {"A ProductOverwrite", "✗ A LockDeleteOwn 1 row", "B LockInsert 1 row", "B ProductLevels stock = 1", "A COMMIT", "B 201"},

	"order-status/for-update":   {"B OrderGetManyForUpdate the row is locked, waits for A", "C OrderGetManyForUpdate the row is locked, waits for A", "A 200", "B 200", "C RefundDueInsert", "C 409"},
	"order-status/cas":          {"C OrderGetMany status = 'pending'", "A 200", "B OrderCompareAndSet no row changed", "C OrderCompareAndSet no row changed", "C RefundDueInsert", "C 409"},
	"order-status/unique-index": {"B GuardInsert duplicate key, waits for A", "C GuardInsert duplicate key, waits for A", "A 200", "B 200", "C RefundDueInsert", "C 409"},
	"order-status/none":         {"C OrderGetMany status = 'pending'", "A 200 cancelled", "✗ B ProductGiveBack 1 row", "B ProductLevels stock = 2", "C 200 paid"},

	"sms/unique-index": {"B GuardInsert duplicate key, waits for A", "A 202", "B SMSCodeGetLatest seq = 1", "B 429 too_soon"},
	"sms/cas":          {"B SMSCodeGetLatest no row", "A 202", "B SMSCodeInsert duplicate key", "B 429"},
	"sms/for-update":   {"B SMSQuotaLock the row is locked, waits for A", "A 202", "B SMSCodeGetLatest seq = 1", "B 429"},
	"sms/none":         {"B SMSCodeGetLatest no row", "A 202", "✗ B SMSCodeInsert 1 row", "B 202"},
}

func TestEveryAttackEndsTheSameWayEveryTime(t *testing.T) {
	t.Parallel()
	for _, s := range Scenarios {
		t.Run(s.Name, func(t *testing.T) {
			t.Parallel()
			withLab(t, func(l *Lab) {
				for range *rounds {
					for _, strategy := range s.Strategies {
						timeline, err := l.Explain(t.Context(), s, strategy)
						must(t, err)
						checkStory(t, timeline)
					}
				}
			})
		})
	}
}

func checkStory(t *testing.T, timeline Timeline) {
	t.Helper()
	name := timeline.Scenario + "/" + timeline.Strategy
	if timeline.Safe != (timeline.Oversold == 0) || timeline.Mismatched != 0 || stories[name] == nil {
		t.Errorf("%s: %+v, with the story %q", name, timeline.Count, stories[name])
	}
	var told []string
	for _, step := range timeline.Steps {
		line := step.Caller + " " + step.Text
		if step.Kind == SQLStep {
			line = step.Caller + " " + step.Query + " " + step.Result
		}
		if step.WaitsFor != "" {
			line += ", waits for " + step.WaitsFor
		}
		if step.Wrong != "" {
			line = "✗ " + line
		}
		if told = append(told, line); strings.Contains(step.SQL, "?") {
			t.Errorf("%s: a value is missing from %s", name, step.SQL)
		}
	}
	rest := told
	for _, want := range stories[name] {
		at := slices.IndexFunc(rest, func(line string) bool { return strings.HasPrefix(line, want) })
		if at < 0 {
			t.Fatalf("%s lacks %q at its place:\n%s", name, want, strings.Join(told, "\n"))
		}
		rest = rest[at+1:]
	}
}

func TestAnAttackOutlastsTheIdleTimeout(t *testing.T) {
	t.Parallel()
	withLab(t, func(l *Lab) {
		slow := *oversell.Strategies[0]
		slow.attack = func(d *director) {
			d.run(d.callers[0], hasRead)
			d.stall(d.callers[0], store.IdleTimeout+1500*time.Millisecond, "a very busy machine")
			d.run(d.callers[1], hasRead)
			oneByOne(d)
		}
		timeline, err := l.Explain(t.Context(), &oversell, &slow)
		must(t, err)
		checkStory(t, timeline)
	})
}

func TestAnAttackThatMissesIsAnError(t *testing.T) {
	t.Parallel()
	withLab(t, func(l *Lab) {
		none, err := oversell.Strategy("strategy", "none")
		must(t, err)
		gentle := *none
		gentle.attack = oneByOne
		if _, err := l.Explain(t.Context(), &oversell, &gentle); err == nil || !strings.Contains(err.Error(), string(NotObserved)) {
			t.Errorf("got %v", err)
		}
	})
}
