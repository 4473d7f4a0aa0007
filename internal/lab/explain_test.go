package lab

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/shop/shop/internal/app"
	"github.com/shop/shop/internal/lab/interleave"
	"github.com/shop/shop/internal/lock"
	"github.com/shop/shop/internal/stock"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/test/timelinetest"
)

// stories are what each timeline must show, in this order, among its other steps.
// A line is the caller, the query or the reply, and the result.
var stories = map[string][]string{
	"oversell/cas":            {"A ProductLevels stock = 1", "B ProductLevels stock = 1", "B 201", "A ProductCompareAndSet no row changed", "A 409 out_of_stock"},
	"oversell/for-update":     {"A ProductLevelsForUpdate stock = 1", "B ProductLevelsForUpdate the row is locked, waits for A", "A COMMIT", "B ProductLevelsForUpdate stock = 0", "B 409"},
	"oversell/unique-index":   {"A GuardInsert 1 row", "B GuardInsert duplicate key", "B GuardListAhead the name is taken, waits for A", "A GuardDelete", "B ProductLevels stock = 0", "B 409"},
	"oversell/atomic":         {"A ProductLevels stock = 1", "B ProductLevels stock = 1", "B 201", "A ProductTakeIfEnough no row changed", "A 409"},
	"oversell/none":           {"A ProductLevels stock = 1", "B ProductLevels stock = 1", "B 201", "✗ A ProductOverwrite 1 row", "A 201"},
	"oversell/mutex":          {"A ProductLevels stock = 1", "B ProductLevels stock = 1", "B 201", "✗ A ProductOverwrite", "A 201"},
	"oversell/cas-unchecked":  {"A 201", "B ProductLevels version", "✗ B ProductTakeIfVersion 1 row", "B ProductLevels stock = -1", "B 201"},
	"oversell/version-bump":   {"A VersionBump 1 row", "B VersionGet version = 1", "✗ B VersionBump 1 row", "B 201", "A 201"},
	"oversell/missing-row":    {"A RowLock no row", "B RowLock no row", "B RowInsert 1 row", "✗ A RowInsert 1 row", "A 201"},
	"oversell/lease-unfenced": {"A ProductLevels stock = 1", "A stalls", "B LockDeleteExpired 1 row", "B 201", "✗ A ProductOverwrite 1 row", "A 201"},
	"oversell/unlock-any":     {"A LockInsert 1 row", "B LockInsert duplicate key", "✗ B LockDeleteAny 1 row", "B 503 busy", "C LockInsert 1 row", "C 201", "A 201"},
	"oversell/release-early":  {"A ProductOverwrite", "✗ A LockDeleteOwn 1 row", "B LockInsert 1 row", "B ProductLevels stock = 1", "A COMMIT", "B 201"},

	"order-status/for-update":   {"A OrderGetManyForUpdate status = 'pending'", "B OrderGetManyForUpdate the row is locked, waits for A", "A 200", "B 409"},
	"order-status/cas":          {"B OrderGetMany status = 'pending'", "A 200", "B OrderCompareAndSet no row changed", "B 409"},
	"order-status/unique-index": {"B GuardInsert duplicate key", "B GuardListAhead the name is taken, waits for A", "A 200", "B 409"},
	"order-status/none":         {"A OrderGetMany status = 'pending'", "B 200 cancelled", "✗ A OrderOverwrite 1 row", "A 200 paid"},

	"sms/unique-index": {"B GuardInsert duplicate key", "A 202", "B SMSCodeGetLatest seq = 1", "B 429 too_soon"},
	"sms/cas":          {"A SMSCodeGetLatest no row", "B 202", "A SMSCodeInsert duplicate key", "A 429"},
	"sms/for-update":   {"B SMSQuotaLock the row is locked, waits for A", "A 202", "B SMSCodeGetLatest seq = 1", "B 429"},
	"sms/none":         {"A SMSCodeGetLatest no row", "B 202", "✗ A SMSCodeInsert 1 row", "A 202"},
}

func TestEveryTimelineTellsItsStoryAndReplaysAsShown(t *testing.T) {
	t.Parallel()
	for _, s := range Scenarios {
		t.Run(s.Name, func(t *testing.T) {
			t.Parallel()
			withLab(t, func(l *Lab) {
				withLab(t, func(fresh *Lab) {
					for _, strategy := range s.Strategies {
						start := time.Now()
						timeline, err := l.Explain(t.Context(), s, strategy)
						must(t, err)
						t.Log(strategy.Name, timeline.Searched(), time.Since(start))
						checkStory(t, timeline)
						replay(t, fresh, Contender{Strategy: strategy, Scenario: s}, timeline)
					}
				})
			})
		})
	}
}

var (
	shownSKU   = regexp.MustCompile(`lamp-(\d+)`)
	shownOrder = regexp.MustCompile(`FROM orders .*? id IN \('(\w+)'`)
)

// replay types a timeline's SQL into plain connections, and expects the figures that the timeline gives.
func replay(t *testing.T, l *Lab, c Contender, timeline Timeline) {
	t.Helper()
	var all string
	for _, step := range timeline.Steps {
		all += step.SQL + "\n"
	}
	if sku := shownSKU.FindStringSubmatch(all); sku != nil {
		serial, _ := strconv.ParseInt(sku[1], 10, 64)
		l.rounds.Store(serial - 1)
	}
	rnd, err := l.newRound(t.Context(), c, Settings{Stock: 1, Quantity: 1, SKUs: 1, Buyers: 2})
	must(t, err)
	rename := strings.NewReplacer()
	switch w := rnd.workload.(type) {
	case pending:
		rename = strings.NewReplacer(shownOrder.FindStringSubmatch(all)[1], w.ids[0])
	case phones:
		rename = strings.NewReplacer(regexp.MustCompile(`\+1202555\d+`).FindString(all), w.numbers[0])
	}
	timelinetest.Replay(t, l.scratch, "READ COMMITTED", timeline.Steps, func(step Step, _ int64) string { return rename.Replace(step.SQL) })
	got, err := rnd.count(t.Context(), tally{})
	must(t, err)
	if got.Mismatched = timeline.Mismatched; got != timeline.Count { // a replay has no replies
		t.Errorf("%s replays to %+v, not %+v", c.Name, got, timeline.Count)
	}
}

func checkStory(t *testing.T, timeline Timeline) {
	t.Helper()
	name := timeline.Scenario + "/" + timeline.Strategy
	if timeline.Safe != (timeline.Oversold == 0) || timeline.Safe && timeline.Mismatched != 0 || stories[name] == nil {
		t.Errorf("%s: %+v, with the story %q", name, timeline.Count, stories[name])
	}
	var told []string
	for _, step := range timeline.Steps {
		line := step.Caller + " " + step.Text
		if step.Kind == interleave.SQLStep {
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
			t.Errorf("%s lacks %q at its place:\n%s", name, want, strings.Join(told, "\n"))
			return
		}
		rest = rest[at+1:]
	}
}

func TestARecipeThatNoInterleavingBreaksIsAnError(t *testing.T) {
	t.Parallel()
	withLab(t, func(l *Lab) {
		sound := &Strategy{Name: "sound", recipe: func(name string, db *store.DB) app.Recipes {
			return app.Recipes{Place: []stock.Strategy{{Name: name, Guard: lock.NewGuard(db, lock.Always), Write: stock.CompareAndSet}}}
		}}
		if _, err := l.Explain(t.Context(), &oversell, sound); err == nil || !strings.Contains(err.Error(), string(NotObserved)) {
			t.Errorf("got %v", err)
		}
	})
}
