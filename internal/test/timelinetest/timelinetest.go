// Package timelinetest replays the lab's timelines on plain connections, as a reader with several terminals would.
package timelinetest

import (
	"database/sql"
	"database/sql/driver"
	"fmt"
	"strings"
	"testing"

	"github.com/shop/shop/internal/lab/interleave"
	"github.com/shop/shop/internal/lab/scratch"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/test/testdb"
)

type answer struct {
	rows int64
	err  error
}

type terminal struct {
	conn    *sql.Conn
	id      interleave.Conn
	answers chan answer
	rows    int64
}

// Replay sends each step's SQL, as text gives it, on the connection that the step shows.
// It fails unless each waits, is refused, or changes rows, as shown.
func Replay(t *testing.T, db scratch.Database, level string, steps []interleave.Step, text func(step interleave.Step, lastRows int64) string) {
	t.Helper()
	ctx := t.Context()
	watcher, err := interleave.NewWatcher(ctx, db)
	must(t, err)
	terminals := map[string]*terminal{}
	for i, step := range steps {
		if step.SQL == "" {
			continue
		}
		name := fmt.Sprint(step.Caller, step.SecondConnection || step.Kind == interleave.StallStep)
		if terminals[name] == nil {
			terminals[name] = open(t, db, level)
			defer terminals[name].conn.Raw(func(any) error { return driver.ErrBadConn }) //nolint:errcheck // that is how it is closed
		}
		term := terminals[name]
		if !step.Resumed {
			go term.send(t, text(step, term.rows))
		}
		if step.Blocked() {
			testdb.Eventually(t, step.Text+" waits", func() bool {
				var state string
				must(t, db.QueryRowContext(ctx, "SELECT COALESCE(state, '') FROM information_schema.processlist WHERE id = ?", term.id).Scan(&state))
				waits, err := watcher.WaitsForRow(ctx, term.id)
				must(t, err)
				return waits || state == "User lock"
			})
			continue
		}
		got := <-term.answers
		if step.Kind != interleave.ConditionStep {
			term.rows = got.rows
		}
		wrongCount := strings.HasSuffix(step.Result, " changed") && (step.Result == interleave.Changed(0)) != (got.rows == 0)
		refused := step.Deadlock && store.IsDeadlock(got.err) || step.Result == "duplicate key" && store.IsDuplicate(got.err)
		if wrongCount || refused != (got.err != nil) || !refused && (step.Deadlock || step.Result == "duplicate key") {
			t.Errorf("at %s, step %d, %s: %s, shows %q but gives %+v", level, i+1, step.Caller, step.SQL, step.Result, got)
		}
	}
}

func open(t *testing.T, db scratch.Database, level string) *terminal {
	t.Helper()
	conn, err := db.Conn(t.Context())
	must(t, err)
	term := &terminal{conn: conn, answers: make(chan answer, 1)}
	_, err = conn.ExecContext(t.Context(), "SET SESSION TRANSACTION ISOLATION LEVEL "+level)
	must(t, err)
	must(t, conn.QueryRowContext(t.Context(), "SELECT CONNECTION_ID()").Scan(&term.id))
	return term
}

func (term *terminal) send(t *testing.T, text string) {
	var got answer
	result, err := term.conn.ExecContext(t.Context(), text)
	if got.err = err; err == nil {
		got.rows, got.err = result.RowsAffected()
	}
	term.answers <- got
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
